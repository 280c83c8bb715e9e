"""Backward compatibility: every release must load the files that earlier releases wrote.

Never regenerate the fixtures in stored/; add a directory for a new format version. They were generated from
the demo's synthetic speech.
"""

import shutil
from pathlib import Path

import pytest

import hondarki
from hondarki_asr.corpus import read_corpus
from hondarki_lexicon.formats import read_dictionary


@pytest.fixture(autouse=True)
def fixture_working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(Path(__file__).parent / "stored" / "format-1", tmp_path / "stored"))


@pytest.mark.parametrize("model_directory", ["hmm", "neural"])
def test_stored_model_produces_same_transcript(model_directory):
    (transcript,) = hondarki.transcribe("tape.wav", model=model_directory, lexicon="dictionary.tsv")
    assert transcript.text == "monasterioa ehun ahotsa"
    assert [word.start for word in transcript.words] == pytest.approx([0.14, 1.49, 2.42], abs=0.1)


def test_stored_dictionary_loads_all_entries():
    entries = read_dictionary("dictionary.tsv")
    assert [
        (variant.spelling or variant.word, " ".join(variant.phones), variant.probability, variant.rules)
        for variant in entries["ahotsa"]
    ] == [
        ("ahotsa", "a o ts a", 0.6, ()),
        ("ahotza", "a o ts` a", 0.4, ("sibilants-merge",)),
    ]
    assert sum(map(len, entries.values())) == 6


def test_stored_corrections_export_unchanged():
    assert hondarki.export_corrections("tape.wav", "corpus.tsv") == 1
    (utterance,) = read_corpus("corpus.tsv")
    assert (utterance.text, utterance.dialect_text) == ("monasterioa ehun ahotsa", "monasteridxoa eun ahotza")
    assert (utterance.audio.resolve(), utterance.end) == (Path("tape.wav").resolve(), 3.12)
