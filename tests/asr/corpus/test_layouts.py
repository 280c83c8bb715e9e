"""Spontaneous Speech, Kaldi WAV archives, documents, and round trips of the corpus writers."""

import io
import shutil
import subprocess
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

import hondarki
from hondarki.api.texts import read_corpus_transcripts
from hondarki_asr.audio import write_wav
from hondarki_asr.corpus import Utterance, read_corpus, read_utterance_samples, scan_corpus, write_corpus
from hondarki_asr.corpus.kaldi_io import read_matrix, write_archive
from hondarki_common.overwrite_guard import protect_inputs
from hondarki_lexicon.text.speech import tokenize_spoken_words
from tests.fixtures.documents import DOCUMENT_ENCODERS

SAMPLE_RATE = 8_000
SAMPLES = np.random.default_rng(0).integers(-9_000, 9_000, SAMPLE_RATE).astype(np.float32) / 32_768
LABELS = st.text("añ1=+'\",; ", min_size=1, max_size=6).map(lambda text: " ".join(text.split())).filter(bool)
KEYS = st.text("añ1_-:", min_size=1, max_size=4)


def write_wav_archive(directory, samples_by_id):
    archive_bytes, scp_lines = b"", []
    for utterance_id, samples in samples_by_id.items():
        archive_bytes += f"{utterance_id} ".encode()
        scp_lines.append(f"{utterance_id} wav.ark:{len(archive_bytes)}\n")
        write_wav(stream := io.BytesIO(), samples, SAMPLE_RATE)
        archive_bytes += stream.getvalue()
    (directory / "wav.ark").write_bytes(archive_bytes)
    (directory / "wav.scp").write_text("".join(scp_lines), encoding="utf-8")


@pytest.mark.parametrize("relative_path", [".", "ss-corpus-eu.tsv"])
def test_spontaneous_speech_corpus_is_read(tmp_path, relative_path):
    (tmp_path / "audios").mkdir()
    (tmp_path / "ss-corpus-eu.tsv").write_text(
        "client_id\taudio_id\taudio_file\tprompt\ttranscription\n"
        "x\t1\ta.mp3\tZer?\tEgia esan\nx\t2\tb.mp3\tNor?\t\n"
    )
    utterances, diagnostics = scan_corpus(tmp_path / relative_path, require_text=False)
    assert utterances == [
        Utterance("a", tmp_path / "audios" / "a.mp3", "Egia esan", "x"),
        Utterance("b", tmp_path / "audios" / "b.mp3", "", "x"),
    ]
    assert diagnostics.untranscribed_ids == {"b"}
    assert read_corpus_transcripts(tmp_path) == ["Egia esan"]
    (tmp_path / "hypotheses.tsv").write_text("a\tegia esan\nb\tbai\n")
    assert hondarki.score(tmp_path / relative_path, tmp_path / "hypotheses.tsv").wer == 0


@given(st.dictionaries(KEYS, st.integers(1, 500), min_size=1, max_size=4))
def test_kaldi_directory_with_wav_archive_round_trip(tmp_path_factory, sample_counts):
    directory = tmp_path_factory.mktemp("kaldi")
    write_wav_archive(directory, {key: SAMPLES[-count:] for key, count in sample_counts.items()})
    utterances = read_corpus(directory, require_text=False)
    assert [utterance.id for utterance in utterances] == list(sample_counts)
    for utterance, sample_count in zip(utterances, sample_counts.values(), strict=True):
        assert np.array_equal(read_utterance_samples(utterance, SAMPLE_RATE), SAMPLES[-sample_count:])


def test_wav_archive_supports_segments_and_is_protected(tmp_path):
    write_wav_archive(tmp_path, {"r1": SAMPLES[::-1], "r2": SAMPLES})
    (tmp_path / "segments").write_text("u r2 0.5 0.75\n")
    [utterance] = read_corpus(tmp_path, require_text=False)
    assert np.array_equal(read_utterance_samples(utterance, SAMPLE_RATE), SAMPLES[4_000:6_000])
    with protect_inputs(tmp_path / "wav.ark"), pytest.raises(hondarki.HondarkiError, match="overwrite"):
        read_corpus(tmp_path, require_text=False)


def test_check_reports_invalid_wav_archive_entries(tmp_path):
    write_wav_archive(tmp_path, {"a": SAMPLES})
    (tmp_path / "wav.scp").write_text("a wav.ark:2\nb wav.ark:7\nc missing.ark:2\n")
    (tmp_path / "text").write_text("a bai\nb bai\nc bai\n")
    offset_error, path_error = hondarki.check(tmp_path, jobs=1).faults
    assert "no WAV recording starts at byte 7" in offset_error
    assert "missing.ark: cannot read this archive" in path_error


@pytest.mark.skipif(not shutil.which("wav-copy"), reason="needs Kaldi's programs on PATH")
def test_archive_written_by_wav_copy_is_read(tmp_path):
    write_wav_archive(tmp_path, {"a": SAMPLES[:999], "b": SAMPLES})
    command = ["wav-copy", "ark:wav.ark", "ark,scp:copy.ark,wav.scp"]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    first_utterance, second_utterance = read_corpus(tmp_path, require_text=False)
    assert np.array_equal(read_utterance_samples(first_utterance, SAMPLE_RATE), SAMPLES[:999])
    assert np.array_equal(read_utterance_samples(second_utterance, SAMPLE_RATE), SAMPLES)


@pytest.mark.parametrize("suffix", DOCUMENT_ENCODERS)
@pytest.mark.parametrize(
    "header",
    [
        "Audioa\tBatua\tEuskalkia\tHizlaria\tHasiera\tAmaiera",
        "archivo\ttexto\tvizcaíno\thablante\tinicio\tfin",
    ],
)
def test_corpus_table_is_read_from_document(tmp_path, suffix, header):
    path = tmp_path / f"corpus{suffix}"
    path.write_bytes(DOCUMENT_ENCODERS[suffix](f"{header}\na.wav\tbaina\tbaña\tAne\t1,5\t2\n"))
    assert read_corpus(path) == [Utterance("a", tmp_path / "a.wav", "baina", "Ane", "", "baña", 1.5, 2)]


@pytest.mark.parametrize("suffix", [".txt", *DOCUMENT_ENCODERS])
@pytest.mark.parametrize(
    "text", ["A: baña\nB: ez\n", "Ane\tbaña\nJon\tez\n", "Hizlaria\tTestua\nAne\tbaña\nJon\tez\n"]
)
def test_sidecar_transcript_has_only_spoken_words(tmp_path, suffix, text):
    write_wav(tmp_path / "a.wav", SAMPLES, SAMPLE_RATE)
    (tmp_path / f"a{suffix}").write_bytes(DOCUMENT_ENCODERS.get(suffix, str.encode)(text))
    [utterance] = read_corpus(tmp_path)
    assert tokenize_spoken_words(utterance.text) == ["baña", "ez"]


@pytest.mark.parametrize("suffix", DOCUMENT_ENCODERS)
def test_document_is_scored_as_plain_text(tmp_path, suffix):
    (tmp_path / f"a{suffix}").write_bytes(DOCUMENT_ENCODERS[suffix]("egia esan\nzaila da\n"))
    (tmp_path / "references.tsv").write_text("a\tegia esan zaila da\n")
    assert hondarki.score(tmp_path / "references.tsv", tmp_path / f"a{suffix}").wer == 0


def test_unread_sidecar_documents_are_reported(tmp_path, caplog):
    for filename in ("a.wav", "b.wav"):
        write_wav(tmp_path / filename, SAMPLES, SAMPLE_RATE)
    for filename in ("a.txt", "a.docx", "b.odt", "~$a.docx"):
        (tmp_path / filename).write_text(filename)
    assert [utterance.text for utterance in read_corpus(tmp_path)] == ["a.txt"]
    assert "a.docx" in caplog.text
    assert "b.odt" in caplog.text
    assert "~$" not in caplog.text


@given(
    st.lists(
        st.builds(
            Utterance,
            id=LABELS,
            text=LABELS | st.just("A: bai\nB: ez"),
            speaker=LABELS,
            dialect_text=LABELS | st.just(""),
            start=st.none() | st.floats(0, 10),
            end=st.none() | st.floats(11, 5_000),
            channel=st.none() | st.integers(0, 3),
        ),
        min_size=1,
        max_size=4,
        unique_by=lambda utterance: utterance.id,
    )
)
def test_corpus_table_round_trip(tmp_path_factory, utterances):
    directory = tmp_path_factory.mktemp("corpus")
    utterances = [replace(utterance, audio=directory / "Iñaki 1.wav") for utterance in utterances]
    write_corpus(directory / "corpus.tsv", utterances)
    assert read_corpus(directory / "corpus.tsv") == utterances


MATRICES = arrays(np.float32, array_shapes(min_dims=2, max_dims=2), elements=st.floats(-99, 99, width=32))


@given(st.dictionaries(KEYS, MATRICES, min_size=1, max_size=3))
def test_feature_archive_round_trip(tmp_path_factory, matrices):
    directory = tmp_path_factory.mktemp("features")
    write_archive(
        [(key, matrix.shape, np.array_split(matrix, 2)) for key, matrix in matrices.items()], directory
    )
    utterances = read_corpus(directory, require_text=False)
    assert {utterance.id: read_matrix(utterance.features).tolist() for utterance in utterances} == {
        key: matrix.tolist() for key, matrix in matrices.items()
    }
