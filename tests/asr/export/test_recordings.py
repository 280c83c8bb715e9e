"""The recording, channel and times that `transcribe` and `align` write, for each kind of source."""

import os
import re
import shutil
import wave
from pathlib import Path

import numpy as np
import pytest

import hondarki
from hondarki import HondarkiError
from hondarki_asr.audio import read_audio, write_wav
from hondarki_asr.recognition.results import Transcript, Word
from hondarki_asr.tiers.elan_writer import format_eaf
from hondarki_asr.tiers.types import Interval, Tier
from tests.fixtures.sclite import run_sclite

STORED_DIRECTORY = Path(__file__).parents[2] / "release" / "stored" / "format-1"
MODEL_OPTIONS = {"model": STORED_DIRECTORY / "hmm", "lexicon": STORED_DIRECTORY / "dictionary.tsv"}
SAMPLE_RATE = 8000
TEXT = "monasterioa ehun ahotsa"
SEGMENTS = [(0, 3.12), (10, 13.12)]


@pytest.fixture(autouse=True)
def tape_directory(tmp_path, monkeypatch):
    """Write tape.wav, with TEXT in each of SEGMENTS, and change to its directory."""
    monkeypatch.chdir(tmp_path)
    samples = read_audio(STORED_DIRECTORY / "tape.wav", SAMPLE_RATE)
    write_wav("tape.wav", np.tile(np.pad(samples, (0, 10 * SAMPLE_RATE - len(samples))), 2), SAMPLE_RATE)


def write_source(kind):
    """Write a source that has SEGMENTS. Return its path, and the file and channel fields of its STM."""
    if kind == "table":
        rows = (f"u{9 - start}\ttape.wav\t{TEXT}\tane\t{start}\t{end}\n" for start, end in SEGMENTS[::-1])
        Path("corpus.tsv").write_text("id\taudio\ttext\tspeaker\tstart\tend\n" + "".join(rows))
        return "corpus.tsv", "tape 1"
    if kind == "elan":
        tier = Tier("text", [Interval(*segment, TEXT) for segment in SEGMENTS])
        Path("tape.eaf").write_text(format_eaf([tier], Path("tape.wav").absolute()), "utf-8")
        return Path.cwd(), "tape 1"
    Path("data").mkdir()
    Path("data/wav.scp").write_text("rec-B tape.wav\n")
    Path("data/segments").write_text("".join(f"u{start} rec-B {start} {end}\n" for start, end in SEGMENTS))
    Path("data/text").write_text("".join(f"u{start} {TEXT}\n" for start, _ in SEGMENTS))
    Path("data/utt2spk").write_text("".join(f"u{start} ane\n" for start, _ in SEGMENTS))
    if kind == "kaldi":
        return "data", "rec-B 1"
    Path("data/reco2file_and_channel").write_text("rec-B call B\n")
    return "data", "call B"


@pytest.mark.parametrize("command", [hondarki.transcribe, hondarki.align])
@pytest.mark.parametrize("kind", ["table", "elan", "kaldi", "reco2file_and_channel"])
def test_ctm_names_recording_and_channel(kind, command):
    source, stm_fields = write_source(kind)
    Path("ref.stm").write_text("".join(f"{stm_fields} ane {start} {end} {TEXT}\n" for start, end in SEGMENTS))
    transcripts = command(source, out="hyp.ctm", **MODEL_OPTIONS)
    rows = [line.split() for line in Path("hyp.ctm").read_text().splitlines()]
    assert {" ".join(row[:2]) for row in rows} == {stm_fields}
    assert [float(row[2]) for row in rows[::3]] == pytest.approx([0.14, 10.14], abs=0.15)
    Path("hyp.json").write_text(hondarki.format_transcripts(transcripts, "json"))
    for reference in ("ref.stm", source):
        for hypothesis in ("hyp.ctm", "hyp.json", transcripts):
            score = hondarki.score(reference, hypothesis, parts=False)
            assert (score.wer, score.words) == (0, 6)
    assert list(run_sclite(Path("ref.stm"), Path("hyp.ctm")).values()) == [(0, 0, 0)] * 2


def test_ctm_names_selected_channel():
    samples = read_audio(STORED_DIRECTORY / "tape.wav", SAMPLE_RATE)
    with wave.open("call.wav", "wb") as stream:
        stream.setparams((2, 2, SAMPLE_RATE, 0, "NONE", ""))
        channels = np.stack([samples, samples], axis=1)
        stream.writeframes((channels * 32767).astype("<i2").tobytes())
    transcripts = [hondarki.transcribe("call.wav", channel=channel, **MODEL_OPTIONS)[0] for channel in (2, 1)]
    Path("ref.stm").write_text(f"call 1 ane 0 4 {TEXT}\ncall 2 jon 0 4 {TEXT}\n")
    for output_format in ("ctm", "json"):
        Path(f"hyp.{output_format}").write_text(hondarki.format_transcripts(transcripts, output_format))
        assert hondarki.score("ref.stm", f"hyp.{output_format}", parts=False).wer == 0
    assert list(run_sclite(Path("ref.stm"), Path("hyp.ctm")).values()) == [(0, 0, 0)] * 2


def test_elan_file_with_recording_for_each_speaker_is_scored_by_recording():
    samples = read_audio("tape.wav", SAMPLE_RATE)
    is_first_half = np.arange(len(samples)) < len(samples) / 2
    write_wav("ane.wav", samples * is_first_half, SAMPLE_RATE)
    write_wav("jon.wav", samples * ~is_first_half, SAMPLE_RATE)
    tiers = [
        Tier(f"text@{name}", [Interval(*segment, TEXT)])
        for name, segment in zip(("Ane", "Jon"), SEGMENTS, strict=True)
    ]
    second_link = (
        '<MEDIA_DESCRIPTOR MEDIA_URL="jon.wav" RELATIVE_MEDIA_URL="./jon.wav" MIME_TYPE="audio/x-wav"/>'
    )
    document = re.sub(
        "<MEDIA_DESCRIPTOR[^>]*>", rf"\g<0>{second_link}", format_eaf(tiers, Path("ane.wav").absolute())
    )
    Path("talk.eaf").write_text(document, "utf-8")
    hondarki.align("talk.eaf", out="hyp.ctm", **MODEL_OPTIONS)
    assert [line.split()[0] for line in Path("hyp.ctm").read_text().splitlines()[::3]] == ["ane", "jon"]
    Path("mix.txt").write_text(f"{TEXT.capitalize()} {TEXT}")
    assert [hondarki.score("talk.eaf", path, parts=False).wer for path in ("hyp.ctm", "mix.txt")] == [0, 0]


def test_malformed_reco2file_and_channel_is_rejected():
    write_source("kaldi")
    Path("data/reco2file_and_channel").write_text("rec-B call\n")
    with pytest.raises(HondarkiError, match="line 1: 'rec-B call' needs three fields"):
        hondarki.transcribe("data", **MODEL_OPTIONS)


def test_ctm_has_one_line_for_each_word_of_aligned_phrase():
    transcript = Transcript("a", words=[Word("ez dut", "eztot", 1, 2, (), ())])
    assert hondarki.format_transcripts([transcript], "ctm") == "a 1 1.00 0.50 ez\na 1 1.50 0.50 dut\n"


@pytest.mark.parametrize("command", [hondarki.transcribe, hondarki.align])
@pytest.mark.parametrize("suffix", ["txt", "json", "ctm", "srt", "vtt"])
def test_truncated_recording_gives_its_words_in_every_format(command, suffix):
    shutil.copy("tape.wav", "cut.wav")
    os.truncate("cut.wav", round(2 * SEGMENTS[0][1] * SAMPLE_RATE))
    Path("cut.lab").write_text(TEXT)
    (output_path := Path(f"out.{suffix}")).write_text("an earlier result")
    (transcript,) = command("cut.wav", out=output_path, **MODEL_OPTIONS)
    assert "truncated" in transcript.error
    assert transcript.text == TEXT
    assert all(word in output_path.read_text() for word in TEXT.split())
