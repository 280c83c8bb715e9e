"""Speaker labels, timestamps, notes, markup and escapes are not scored, on either side."""

import json

import pytest

import hondarki

SENTENCES = ("Egia esan zaila da.", "Iñaki Bermeon bizi da")
ANNOTATED_FILES = {
    "whisperx.txt": "[SPEAKER_00]: {}\n[SPEAKER_01]: {}\n",
    "cpp.txt": "(speaker 0) {}\n(speaker 1) {} [SPEAKER_TURN]\n",
    "log.txt": "[00:00:00.000 --> 00:00:02.000]   {}\n[00:00:02.000 --> 00:00:04.000]   {}\n",
    "interview.txt": "A: {} [barreak]\nMiren: {} ((eztula))\n",
    "tabs.txt": "ANE:\t{}\nJON:\t{}\n",
    "otter.txt": "Speaker 1  0:01\n{}\n\nSpeaker 2  0:03\n{}\n",
    "times.txt": "00:00:01 {}\n00:00:03 {}\n",
    "markup.txt": "<i>{}</i> <b>{}</b>\n",
    "labels.srt": "1\n00:00:00,500 --> 00:00:04,000\nANE: {}\nJON: {} [ate\nhotsa]\n",
    "voices.vtt": "WEBVTT\n\n00:00.500 --> 00:02.000\n<v Ane>{}\n\n00:02.500 --> 00:04.000\n- JON: {}\n",
    "table.tsv": "start\tend\ttext\n0.5\t2.0\tA: {}\n2.5\t4.0\tB: {}\n",
    "segments.stm": "tape 1 a 0 2 <o,f0,male> {} [noise]\ntape 1 b 2 4 %HESITATION {}\n",
}


def compute_wer(reference, hypothesis):
    score = hondarki.score(reference, hypothesis, parts=False)
    assert score.words == 8
    return score.wer


@pytest.mark.parametrize("filename", ANNOTATED_FILES)
def test_only_spoken_words_are_scored(tmp_path, filename):
    (annotated_path := tmp_path / filename).write_text(ANNOTATED_FILES[filename].format(*SENTENCES), "utf-8")
    (clean_path := tmp_path / "tape.txt").write_text(" ".join(SENTENCES), "utf-8")
    assert compute_wer(annotated_path, clean_path) == 0
    if not filename.endswith(".stm"):
        (stm_path := tmp_path / "a.stm").write_text(
            "tape 1 a 0 2 {}\ntape 1 b 2 4 {}\n".format(*SENTENCES), "utf-8"
        )
        assert compute_wer(clean_path, annotated_path) == compute_wer(stm_path, annotated_path) == 0


def test_notes_and_praat_trigraphs_are_not_errors(caplog):
    reference = {"a": r"Egia esan [disfluency] zaila da. I\n~aki [inaudible] Bermeon bizi da. [laughs]"}
    assert compute_wer(reference, {"a": " ".join(SENTENCES)}) == 0
    assert "not scored (3): [disfluency], [inaudible], [laughs]" in caplog.text


def test_directory_with_labels_in_only_some_formats_is_scored(tmp_path):
    (tmp_path / "tape.txt").write_text(ANNOTATED_FILES["whisperx.txt"].format(*SENTENCES), "utf-8")
    (tmp_path / "tape.srt").write_text(ANNOTATED_FILES["labels.srt"].format(*SENTENCES), "utf-8")
    segments = [
        {"start": 2 * index, "end": 2 * index + 2, "text": text} for index, text in enumerate(SENTENCES)
    ]
    (tmp_path / "tape.json").write_text(json.dumps({"segments": segments}))
    assert compute_wer({"tape": " ".join(SENTENCES)}, tmp_path) == 0
