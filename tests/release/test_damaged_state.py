"""Damaged caches and checkpoints are rebuilt, and an unwritable cache does not stop a job."""

from pathlib import Path

import numpy as np
import pytest

import hondarki
from hondarki_asr.corpus import read_corpus, write_corpus
from hondarki_asr.decoder.beam_search import run_beam_search
from tests.fixtures.cache import configure_unwritable_cache
from tests.fixtures.damage import DAMAGE_KINDS, damage_file

STORED_DIRECTORY = Path(__file__).parent / "stored" / "format-1"
EXPECTED_TEXT = "monasterioa ehun ahotsa"


@pytest.fixture(autouse=True)
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("HONDARKI_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr("hondarki_asr.recognition.checkpoint.CHECKPOINT_DELAY_SECONDS", 0)


def transcribe_tape():
    (transcript,) = hondarki.transcribe(
        STORED_DIRECTORY / "tape.wav",
        model=STORED_DIRECTORY / "hmm",
        lexicon=STORED_DIRECTORY / "dictionary.tsv",
    )
    return transcript.text


def raise_interrupt(*_):
    raise KeyboardInterrupt


def test_damaged_graph_file_is_rebuilt(tmp_path):
    transcribe_tape()
    signature_count = len(run_beam_search.signatures)
    for index, path in enumerate(sorted(tmp_path.glob("cache/graphs/*/*"))):
        original_bytes = path.read_bytes()
        damage_file(path, DAMAGE_KINDS[index % len(DAMAGE_KINDS)])
        assert (transcribe_tape(), path.read_bytes()) == (EXPECTED_TEXT, original_bytes), path.name
    path.unlink()
    assert (transcribe_tape(), path.is_file()) == (EXPECTED_TEXT, True)
    inode = path.stat().st_ino
    assert (transcribe_tape(), path.stat().st_ino) == (EXPECTED_TEXT, inode)
    assert len(run_beam_search.signatures) == signature_count


def test_transcription_checkpoint_with_a_changed_letter_is_ignored(tmp_path, monkeypatch):
    with monkeypatch.context() as scoped_monkeypatch, pytest.raises(KeyboardInterrupt):
        scoped_monkeypatch.setattr(
            "hondarki_asr.recognition.checkpoint.Checkpoint.remove_states", raise_interrupt
        )
        transcribe_tape()
    (path,) = tmp_path.glob("cache/unfinished/*/*")
    assert b"ehun" in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(b"ehun", b"ehuo"))
    assert transcribe_tape() == EXPECTED_TEXT


def test_transcription_works_with_unwritable_cache(tmp_path, monkeypatch):
    temporary_directory, _ = configure_unwritable_cache(monkeypatch, tmp_path)
    assert transcribe_tape() == EXPECTED_TEXT
    assert list(temporary_directory.glob("*/graphs/*/arcs.npy"))


def test_hmm_training_resumed_from_damaged_files_gives_same_model(speech_directory, tmp_path, monkeypatch):
    def train_arrays():
        hondarki.train(tmp_path / "small.tsv", tmp_path / "model", stage="mono", gaussians=100, jobs=1)
        return dict(np.load(tmp_path / "model" / "arrays.npz"))

    write_corpus(tmp_path / "small.tsv", read_corpus(speech_directory / "train.tsv")[::12])
    expected_arrays = train_arrays()
    with monkeypatch.context() as scoped_monkeypatch, pytest.raises(KeyboardInterrupt):
        scoped_monkeypatch.setattr("hondarki_asr.training.gmm.trainer.finalize_model", raise_interrupt)
        train_arrays()
    (work_directory,) = tmp_path.glob(".model.*/*/")
    damage_file(work_directory / "shard-0" / "cepstra.npy", "zeroed")
    damage_file(work_directory / "shard-1" / "listing.json", "truncated")
    damage_file(work_directory / "mono" / "model.json", "flipped")
    np.testing.assert_equal(train_arrays(), expected_arrays)
