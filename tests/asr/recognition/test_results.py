"""Conversion of decoded tokens to words: no morpheme boundary marker reaches an output."""

import json
from types import SimpleNamespace

import numpy as np
import pytest

import hondarki
from hondarki.corrections.segments import ReviewSegment
from hondarki_asr.fst.topology import PAUSE_FLAG
from hondarki_asr.hclg.decoding_graph import OutputToken
from hondarki_asr.recognition.results import Hypothesis, Transcript, extract_words
from hondarki_lexicon.builder import build_lexicon

PAUSE = None
CONTRACTION_TOKENS = [("ez", "ez"), ("dut", "+tot"), ("nahi", "gure")]


def decode_tokens(token_spellings):
    """Return the words of a path in which each (word, spelling) pair, or PAUSE, lasts one second."""
    symbols = np.array([PAUSE_FLAG if token is PAUSE else 0 for token in token_spellings])
    path = SimpleNamespace(nodes={"symbol": symbols}, phone_starts=np.arange(len(symbols)))
    tokens = [OutputToken(*token, ["a"], []) for token in token_spellings if token is not PAUSE]
    return extract_words(path, tokens, 0.0, 1.0)


@pytest.mark.parametrize(
    ("tokens", "expected_standard", "expected_dialect"),
    [
        (CONTRACTION_TOKENS, "ez dut nahi", "eztot gure"),
        ([("ez", "e"), ("zen", "+tzan")], "ez zen", "etzan"),
        ([("ez", "ez"), ("du", "+tau"), ("+ela", "+ela")], "ez duela", "eztauela"),
        ([("ez", "ez"), PAUSE, ("dut", "+tot")], "ez dut", "eztot"),
        ([("dut", "+tot"), ("nahi", "gure")], "dut nahi", "tot gure"),
        ([("+an", "+an"), ("+ere", "+be")], "anere", "anbe"),
        ([("etxe", "etxi"), PAUSE, ("+an", "+en")], "etxean", "etxien"),
        ([("mendi", "mendi"), ("+a", "+")], "mendia", "mendi"),
        ([("+a", "+")], "a", "a"),
        ([("etxean", "etxi+en")], "etxean", "etxien"),
        ([("C++", "C++"), ("+a", "+a")], "C++a", "C++a"),
    ],
)
def test_boundary_markers_are_removed(tokens, expected_standard, expected_dialect):
    words = decode_tokens(tokens)
    assert Transcript("a", words=words).text == expected_standard
    assert Transcript("a", output="dialect", words=words).text == expected_dialect


def test_every_contraction_in_lexicon_is_one_dialect_word():
    lexicon = build_lexicon(["ez", "dut", "zen", "naiz", "gara", "etxe", "+a"])
    pairs = [
        [(variant.word, variant.spelling or variant.word) for variant in (first, second)]
        for first in lexicon["ez"]
        for variants in lexicon.values()
        for second in variants
        if first.leaves and first.leaves == second.follows
    ]
    texts = {Transcript("a", output="dialect", words=decode_tokens(pair)).text for pair in pairs}
    assert {"eztot", "etzan", "enaiz", "ezkara"} <= texts
    assert all(map(str.isalpha, texts))


@pytest.mark.parametrize("output_format", ["text", "json", "ctm", "srt", "vtt", "eaf", "textgrid"])
def test_contraction_is_one_word_in_every_format(tmp_path, output_format):
    words = decode_tokens(CONTRACTION_TOKENS)
    transcript = Transcript("a", output="dialect", words=words, alternatives=[[Hypothesis(words, 0.0)]])
    if output_format in ("eaf", "textgrid"):
        text = hondarki.write_tiers([transcript], tmp_path, output_format)[0].read_text("utf-8")
    else:
        text = hondarki.format_transcripts([transcript], output_format)
    assert "+t" not in text
    if output_format == "ctm":
        assert text == "a 1 0.00 2.00 eztot\na 1 2.00 1.00 gure\n"
    else:
        assert "eztot gure" in text
    if output_format == "json":
        (record,) = json.loads(text)["transcripts"]
        assert [word["standard"] for word in record["words"]] == ["ez", "dut", "nahi"]
        assert record["alternatives"][0][0]["text"] == "eztot gure"


def test_contraction_in_stored_review_draft_is_joined():
    words = [["ez", "ez", 0, 1, 0.5, [["ez da", "ez +ta"]]], ["dut", "+tot", 1, 2, 0.5, [["da", "+ta"]]]]
    texts = [{"standard": standard, "dialect": dialect} for standard, dialect, *_ in words]
    fields = {"number": 1, "source": "", "utterance": "a", "audio": "a.wav", "channel": None, "speaker": ""}
    segment = ReviewSegment(**fields, start=0, end=2, words=json.dumps(words), texts=json.dumps(texts))
    assert [text.dialect for text in segment.texts] == ["eztot", ""]
    assert "+" not in json.dumps(segment.to_client_dict())
