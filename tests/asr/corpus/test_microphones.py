"""ELAN files that link a recording for each speaker."""

import shutil

import numpy as np
import pympi
import pytest

import hondarki
from hondarki_asr.audio import read_audio, write_wav
from hondarki_asr.corpus import read_corpus
from hondarki_asr.corpus.inputs import read_sources
from hondarki_asr.tiers.elan_reader import read_linked_recordings
from hondarki_asr.tiers.textgrid import read_textgrid
from tests.asr.audio.test_reader import encode_audio
from tests.asr.tiers.test_elan_schema import validate_eaf
from tests.fixtures.elan_builder import add_aligned_tier, create_document, write_document

SAMPLE_RATE = 16000
SPEAKERS = ["Ane", "Jon", "Ane", "Jon"]


@pytest.fixture(name="interview", scope="module")
def create_interview(write_interview, tmp_path_factory):
    """Return four sentences by alternating speakers, and a 2-row array of each speaker's samples."""
    sentences = write_interview(path := tmp_path_factory.mktemp("interview") / "a.wav", 4)
    samples = read_audio(path, SAMPLE_RATE)
    signals = np.zeros((2, len(samples)), np.float32)
    for index, sentence in enumerate(sentences):
        span = slice(round(sentence.start * SAMPLE_RATE), round(sentence.end * SAMPLE_RATE))
        signals[index % 2, span] = samples[span] / np.abs(samples).max()
    return sentences, signals


def write_conversation(directory, interview, gains_by_filename, origins_ms=None, speakers=("Ane", "Jon")):
    """Write talk.eaf and its recordings, each a mix of the two speakers with the given gains, plus noise."""
    sentences, signals = interview
    origins_ms = origins_ms or [0] * len(gains_by_filename)
    rng = np.random.default_rng(0)
    for (filename, gains), origin_ms in zip(gains_by_filename.items(), origins_ms, strict=True):
        samples = np.pad(0.4 * np.array(gains) @ signals, (origin_ms * SAMPLE_RATE // 1000, 0))
        samples = (samples + rng.normal(0, 5e-5, len(samples))).astype(np.float32)
        (path := directory / filename).parent.mkdir(parents=True, exist_ok=True)
        if path.suffix == ".wav":
            write_wav(path, samples, SAMPLE_RATE)
        else:
            encode_audio(path, "aac", SAMPLE_RATE, [samples])
    document = create_document(*zip(gains_by_filename, origins_ms, strict=True))
    for speaker in speakers:
        speaker_sentences = sentences[SPEAKERS.index(speaker) :: 2]
        times_ms = [(round(1000 * start), round(1000 * end)) for _, start, end in speaker_sentences]
        add_aligned_tier(document, f"text@{speaker}", [text for text, *_ in speaker_sentences], times_ms)
    return write_document(document, directory / "talk.eaf")


@pytest.mark.parametrize(
    ("gains_by_filename", "expected_filenames"),
    [
        ({"1.wav": (0, 1), "2.wav": (1, 0)}, ["2.wav", "1.wav"]),
        ({"1.wav": (1, 0.5), "2.wav": (0.5, 1)}, ["1.wav", "2.wav"]),
        ({"1.wav": (1, 0.3), "2.wav": (0.015, 0.05)}, ["1.wav", "2.wav"]),
        ({"1.wav": (0.3, 0.1), "2.wav": (1, 0.03)}, ["2.wav", "1.wav"]),
        ({"jon.wav": (1, 0.2), "ane.wav": (0.2, 1)}, ["jon.wav", "ane.wav"]),
        ({"talk.wav": (1, 1), "1.wav": (1, 0.2), "2.wav": (0.2, 1)}, ["1.wav", "2.wav"]),
        ({"1.wav": (0, 0), "2.wav": (1, 0.2)}, ["2.wav", "2.wav"]),
        ({"1.wav": (0.3, 0.1), "2.wav": (1, 0.33)}, ["1.wav", "1.wav"]),
        ({"a/1.wav": (1, 0.2), "b/1.wav": (0.2, 1)}, ["a/1.wav", "b/1.wav"]),
        ({"1.mp4": (0.2, 1), "2.wav": (1, 0.2)}, ["2.wav", "1.mp4"]),
        ({"film.mp4": (1, 0.5), "sound.wav": (1, 0.5)}, ["sound.wav", "sound.wav"]),
        ({"talk.mp4": (1, 0.5), "talk.wav": (1, 0.5)}, ["talk.wav", "talk.wav"]),
    ],
    ids=[
        *("isolated", "crosstalk", "unequal gains", "quiet speaker", "misleading names", "room microphone"),
        *("silent microphone", "amplified copy", "equal names", "camera", "extracted audio", "same stem"),
    ],
)
def test_speaker_gets_recording_and_its_time_origin(
    gains_by_filename, expected_filenames, interview, tmp_path
):
    origins_ms = dict(zip(gains_by_filename, [700, 3000, 0], strict=False))
    path = write_conversation(tmp_path, interview, gains_by_filename, origins_ms.values())
    for utterances in (read_sources([path])[0], read_corpus(tmp_path)):
        assert [(utterance.speaker, utterance.audio, utterance.start) for utterance in utterances] == [
            (speaker, tmp_path / filename, pytest.approx(start + origins_ms[filename] / 1000, abs=1e-3))
            for speaker, filename, (_, start, _) in zip(
                SPEAKERS, expected_filenames * 2, interview[0], strict=True
            )
        ]


def test_only_transcribed_speaker_gets_own_recording(interview, tmp_path):
    path = write_conversation(
        tmp_path, interview, {"1.wav": (1, 0.3), "2.wav": (0.03, 0.1)}, speakers=["Jon"]
    )
    assert {utterance.audio.name for utterance in read_sources([path])[0]} == {"2.wav"}


def test_recordings_with_equal_names_get_distinct_ids(interview, tmp_path):
    for directory_name, filename in (("a", "1.wav"), ("b", "2.wav")):
        write_conversation(tmp_path / directory_name, interview, {filename: (1, 0), "lapel.wav": (0, 1)})
    utterance_ids = [utterance.id for utterance in read_corpus(tmp_path)]
    assert utterance_ids[::4] + utterance_ids[1::4] == ["1-0001", "2-0001", "a/lapel-0002", "b/lapel-0002"]


def test_missing_linked_recording_is_named(interview, tmp_path, caplog):
    path = write_conversation(tmp_path, interview, {"1.wav": (1, 0), "2.wav": (0, 1)})
    (tmp_path / "2.wav").unlink()
    read_sources([path])
    assert "not found (1): file:///C:/field/2.wav" in caplog.text


@pytest.mark.parametrize(("input_name", "output_name"), [("talk.eaf", "talk.eaf"), ("", "")])
def test_alignment_is_written_to_one_file(input_name, output_name, demo_model, interview, tmp_path):
    directory, output_directory = tmp_path / "in", tmp_path / "out"
    path = write_conversation(directory, interview, {"1.wav": (1, 0), "2.wav": (0, 1)}, [2000, 500])
    alignments = hondarki.align(
        directory / input_name, model=demo_model, out=output_directory / output_name, format="eaf"
    )
    assert [(alignment.text, alignment.flags) for alignment in alignments] == [
        (sentence.text, []) for sentence in interview[0]
    ]
    output_path = output_directory / "talk.eaf"
    assert list(output_directory.iterdir()) == [output_path]
    validate_eaf(output_path)
    for speaker, origin_ms in (("Ane", 2000), ("Jon", 500)):
        read_annotations = pympi.Eaf(output_path).get_annotation_data_for_tier
        assert read_annotations(f"text@{speaker}") == pympi.Eaf(path).get_annotation_data_for_tier(
            f"text@{speaker}"
        )
        assert read_annotations(f"words@{speaker}") == [
            (round(1000 * word.start) - origin_ms, round(1000 * word.end) - origin_ms, word.standard)
            for alignment in alignments
            if alignment.speaker == speaker
            for word in alignment.words
        ]
    assert [recording.path.resolve() for recording in read_linked_recordings(output_path)] == [
        directory / "1.wav",
        directory / "2.wav",
    ]

    hondarki.write_tiers(alignments, merged_path := tmp_path / "talk.TextGrid")
    start_by_tier = {
        tier.name: tier.intervals[0].start for tier in read_textgrid(merged_path) if tier.intervals
    }
    assert start_by_tier["words@Jon"] == pytest.approx(alignments[1].words[0].start + 1.5)
    expected_corpus = read_corpus(directory)
    assert hondarki.write_tiers(alignments, directory, "textgrid") == [
        directory / "1.TextGrid",
        directory / "2.TextGrid",
    ]
    shutil.copy(output_path, path)
    assert read_corpus(directory) == expected_corpus
