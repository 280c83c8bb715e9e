"""Each spoken word of a subtitle file is read once."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hondarki_asr.tiers.subtitles import Cue, read_subtitle_cues, read_subtitle_lines

YOUTUBE_DOCUMENT = """WEBVTT
Kind: captions
Language: eu

00:00:00.160 --> 00:00:02.070 align:start position:0%
\x20
egia<00:00:00.480><c> esan</c>

00:00:02.070 --> 00:00:02.080 align:start position:0%
egia esan
\x20

00:00:02.080 --> 00:00:04.000 align:start position:0%
egia esan
egia<00:00:02.480><c> esan</c>

00:00:04.000 --> 00:00:04.010 align:start position:0%
egia esan
\x20

01:00:04.010 --> 01:00:06.000 align:start position:0%
egia esan
zaila<00:00:04.480><c> da</c>
"""


def read_cue_texts(directory, cue_texts, gap_seconds=0):
    """Write one cue per text, in which "|" is a line break, and return the words that are read."""
    blocks = (
        f"{index + 1}\n00:{index:02}:00,000 --> 00:{index:02}:{60 - gap_seconds:02},000\n{text}\n\n"
        for index, text in enumerate(cue_texts)
    )
    (directory / "a.srt").write_text("".join(blocks).replace("|", "\n"), "utf-8")
    return " ".join(read_subtitle_lines(directory / "a.srt"))


def test_youtube_captions_have_each_line_once_with_its_times(tmp_path):
    (tmp_path / "a.vtt").write_text(YOUTUBE_DOCUMENT)
    assert read_subtitle_cues(tmp_path / "a.vtt") == [
        Cue("egia esan", 0.16, 2.07),
        Cue("egia esan", 2.08, 4.0),
        Cue("zaila da", 3604.01, 3606.0),
    ]


@pytest.mark.parametrize(
    ("cue_texts", "expected"),
    [
        (["a", "a|b"], "a b"),
        (["a|b", "b|c", "c|d", "d"], "a b c d"),
        (["a", "a|b", "a|b|c", "b|c|d"], "a b c d"),
        (["a", "a|a", "a|b"], "a a b"),
        (["a", "a|b", "b|a", "a|b"], "a b a b"),
        (["a", "a b", "a b c", "a b c|d", "d e"], "a b c d e"),
        (["p|q", "r|s", "t|u", "v|w", "a|b", "b|c", "c|d"], "p q r s t u v w a b c d"),
        (["<u>a</u> b", "a b", "a <u>b</u>", "<u>a</u> b", "a <u>b</u>"], "a b a b"),
        # The rest are repetitions in speech.
        (["bai", "bai"], "bai bai"),
        (["a|b", "a|b"], "a b a b"),
        (["bai", "bai noski"], "bai bai noski"),
        (["<b>bai</b>", "<b>bai</b>"], "bai bai"),
        (["a|b", "b|c", "d|e", "f|g"], "a b b c d e f g"),
        (["a|a", "a|a", "a|b"], "a a a a a b"),
    ],
)
def test_only_displayed_repetitions_are_removed(tmp_path, cue_texts, expected):
    assert read_cue_texts(tmp_path, cue_texts) == expected


def test_line_repeated_after_pause_is_speech(tmp_path):
    assert read_cue_texts(tmp_path, ["a|b", "b|c"], gap_seconds=5) == "a b b c"
    assert read_cue_texts(tmp_path, ["a", "a|b", "b"], gap_seconds=1) == "a b b"


@given(st.lists(st.sampled_from(["bai", "ez dut", "etxea da"]), min_size=2, max_size=9))
def test_rolling_captions_round_trip(tmp_path_factory, lines):
    cue_texts = ["|".join(lines[max(index - 1, 0) : index + 1]) for index in range(len(lines))]
    assert read_cue_texts(tmp_path_factory.mktemp("cues"), cue_texts) == " ".join(lines)
