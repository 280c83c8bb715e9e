import json
import re
import shutil
import subprocess

import av
import numpy as np
import pytest

import hondarki
from hondarki_asr.recognition.confidence import FrameScoreGaps, assign_confidences, compute_word_posteriors
from hondarki_asr.recognition.results import Hypothesis, Phone, Transcript, Word


def create_word(text, start, end, dialect=None, confidence=None):
    return Word(text, dialect or text, start, end, (Phone("a", start, end),), (), confidence)


WORDS = [
    create_word("mendia", 0.5, 1.0, "mendidxe", 0.9),
    create_word("da", 1.0, 1.25, None, 0.5),
    create_word("bai", 3661, 3661.5),
]
TRANSCRIPT = Transcript("my talk", "ane", words=WORDS, alternatives=[[Hypothesis(WORDS[:2], 3.0)]])


def test_text_format_uses_requested_spelling():
    dialect_transcript = Transcript("b", output="dialect", words=WORDS)
    text = hondarki.format_transcripts([TRANSCRIPT, dialect_transcript, Transcript("quiet")])
    assert text == "my talk\tmendia da bai\nb\tmendidxe da bai\nquiet\t\n"


@pytest.mark.parametrize("transcript_count", [0, 1, 2])
def test_json_output_is_single_document(transcript_count):
    records = json.loads(hondarki.format_transcripts([TRANSCRIPT] * transcript_count, "json"))["transcripts"]
    assert len(records) == transcript_count
    for record in records:
        assert record["words"][0]["dialect"] == "mendidxe"
        assert record["words"][0]["phones"] == [{"name": "a", "start": 0.5, "end": 1.0}]
        assert record["alternatives"] == [[{"text": "mendia da", "cost": 3.0}]]


def test_ctm_is_readable_by_sclite(tmp_path):
    ctm_text = hondarki.format_transcripts([Transcript("my talk", words=WORDS[:2])], "ctm")
    assert ctm_text == "my_talk 1 0.50 0.50 mendia 0.900\nmy_talk 1 1.00 0.25 da 0.500\n"
    if not shutil.which("sctk"):
        pytest.skip("needs sctk")
    (tmp_path / "h.ctm").write_text(ctm_text)
    (tmp_path / "r.stm").write_text("my_talk 1 ane 0 2 mendia zen\n")
    command = "sctk sclite -r r.stm stm -h h.ctm ctm -o pralign stdout"
    report = subprocess.run(command.split(), cwd=tmp_path, capture_output=True, text=True, check=True).stdout
    assert "(#C #S #D #I) 1 1 0 0" in report


@pytest.mark.parametrize("subtitle_format", ["srt", "vtt"])
def test_subtitles_are_readable_by_ffmpeg(tmp_path, subtitle_format):
    path = tmp_path / f"talk.{subtitle_format}"
    path.write_text(hondarki.format_transcripts([TRANSCRIPT], subtitle_format), encoding="utf-8")
    with av.open(path) as container:
        cues = [
            (packet.pts, packet.duration, bytes(packet).decode())
            for packet in container.demux()
            if packet.size
        ]
    assert cues == [(500, 1150, "mendia da"), (3_661_000, 900, "bai")]


@pytest.mark.parametrize("subtitle_format", ["srt", "vtt"])
def test_subtitles_limit_line_length_preserve_words_and_omit_markup(subtitle_format):
    words = [create_word(f"hitza{index}", index * 0.3, index * 0.3 + 0.25) for index in range(100)]
    text = hondarki.format_transcripts(
        [Transcript("a", words=[*words, create_word("<b>", 30, 31)])], subtitle_format
    )
    assert re.findall(r"hitza\d+", text) == [word.standard for word in words]
    assert max(map(len, text.splitlines())) <= 42
    assert "<" not in text
    timestamps = re.findall(r"\d\d:\d\d:[\d.,]+", text)
    assert timestamps == sorted(timestamps)


def test_word_posterior_is_fraction_of_hypotheses_with_word():
    hypotheses = [Hypothesis(WORDS[:2], 5.0), Hypothesis([WORDS[0], create_word("du", 1.0, 1.25)], 5.0)]
    assert compute_word_posteriors(hypotheses).tolist() == [1.0, 0.5]
    assert assign_confidences([Hypothesis([], 0.0)], FrameScoreGaps(0, 0.02, np.zeros(9))) == []


def test_frame_score_gap_lowers_word_confidence():
    score_gaps = FrameScoreGaps(0.0, 0.02, np.where(np.arange(70) == 55, 9.0, 0.0))
    first_word, second_word = assign_confidences([Hypothesis(WORDS[:2], 0.0)], score_gaps)
    assert 0 < second_word.confidence < 0.5 < 0.8 < first_word.confidence < 1
