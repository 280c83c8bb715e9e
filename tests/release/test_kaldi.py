"""Interoperability of feature archives with the Kaldi binaries, which must be on PATH."""

import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

import hondarki
from hondarki_asr.audio import read_audio, write_wav
from hondarki_asr.corpus import read_corpus
from hondarki_asr.corpus.kaldi_io import read_matrix

pytestmark = [
    pytest.mark.usefixtures("empty_working_directory"),
    pytest.mark.skipif(not shutil.which("copy-feats"), reason="needs Kaldi's programs on PATH"),
]


def run_kaldi(pipeline):
    return subprocess.run(pipeline, shell=True, check=True, capture_output=True, text=True).stdout


def read_matrices(scp_path):
    entries = (line.split(maxsplit=1) for line in Path(scp_path).read_text("utf-8").splitlines())
    return {key: read_matrix(location) for key, location in entries}


@pytest.fixture
def audio_paths(speech_directory):
    """Return three WAV paths: a typical one, one longer than a writer block, and one shorter than a frame."""
    samples = read_audio(read_corpus(speech_directory / "control.tsv")[0].audio, 8000)
    for file_stem, sample_count in (("iñaki", len(samples)), ("long", 90 * 8000), ("short", 50)):
        write_wav(f"{file_stem}.wav", np.resize(samples, sample_count), 8000)
    return ["iñaki.wav", "long.wav", "short.wav"]


def test_normalized_features_match_kaldi_cmvn_and_deltas(audio_paths):
    assert hondarki.features(*audio_paths, out="my feats") == ["short"]
    hondarki.features(*audio_paths, out="raw", raw=True)
    assert run_kaldi("feat-to-dim 'scp:my feats/feats.scp' -").strip() == "39"
    assert run_kaldi("feat-to-len 'ark:my feats/feats.ark' ark,t:-").split()[2:] == ["long", "8998"]
    run_kaldi(
        "compute-cmvn-stats scp:raw/feats.scp ark:means && apply-cmvn ark:means scp:raw/feats.scp ark:- "
        "| add-deltas ark:- ark,scp:reference.ark,reference.scp"
    )
    actual_matrices, expected_matrices = read_matrices("my feats/feats.scp"), read_matrices("reference.scp")
    assert list(actual_matrices) == list(expected_matrices) == ["iñaki", "long"]
    for key, matrix in actual_matrices.items():
        np.testing.assert_allclose(matrix, expected_matrices[key], atol=1e-3)


@pytest.mark.parametrize("compression_method", [2, 3, 5])
def test_archive_decompression_matches_kaldi(audio_paths, compression_method):
    hondarki.features(audio_paths[0], out="raw", raw=True)
    run_kaldi(
        f"copy-feats --compress --compression-method={compression_method} "
        "scp:raw/feats.scp ark,scp:compressed.ark,compressed.scp"
    )
    run_kaldi("copy-feats scp:compressed.scp ark,t,scp:text.ark,text.scp")
    np.testing.assert_allclose(
        read_matrices("compressed.scp")["iñaki"], read_matrices("text.scp")["iñaki"], atol=1e-3
    )
