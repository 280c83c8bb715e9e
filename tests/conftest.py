import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import settings

import hondarki
from hondarki_asr.audio import write_wav
from hondarki_asr.corpus import read_corpus, read_utterance_samples, write_corpus
from hondarki_common.files import get_bundled_path

pytest_plugins = [
    "pytester",
    "tests.skip_policy",
    "tests.fixtures.error_rate",
    "tests.fixtures.interviews",
    "tests.fixtures.neural",
]

SAMPLE_RATE = 8000
# Made absolute at import, since some tests change the working directory.
DATA_DIRECTORY = Path(os.environ.get("HONDARKI_DATA") or Path(__file__).parents[2] / "shared").absolute()

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def isolated_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setenv("HONDARKI_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def shared_directory():
    """Return the data directory: $HONDARKI_DATA if set, else `shared` beside the clone."""
    if not DATA_DIRECTORY.is_dir():
        pytest.skip("needs the data sets in docs/data.md")
    return DATA_DIRECTORY


@pytest.fixture(scope="session")
def run_cli():
    """Return a function that runs the CLI in a subprocess and returns the `CompletedProcess`."""

    def run_command(*arguments, stdin=None):
        command = [sys.executable, "-m", "hondarki", *map(str, arguments)]
        process = subprocess.run(command, input=stdin, capture_output=True, encoding="utf-8", check=False)
        assert "Traceback" not in process.stderr, process.stderr
        return process

    return run_command


@pytest.fixture(scope="session")
def speech_directory(tmp_path_factory):
    """Return a directory with subsets of the synthetic demo corpora as WAV files, and the test word list."""
    directory = tmp_path_factory.mktemp("speech")
    for split_name, stride in (("train", 2), ("control", 7), ("test", 7), ("adaptation", 2)):
        utterances = []
        for utterance in read_corpus(get_bundled_path("demo", "corpus", f"{split_name}.tsv"))[::stride]:
            audio_path = directory / f"{split_name}-{utterance.id}.wav"
            write_wav(audio_path, read_utterance_samples(utterance, SAMPLE_RATE), SAMPLE_RATE)
            utterances.append(replace(utterance, audio=audio_path, start=None, end=None))
        write_corpus(directory / f"{split_name}.tsv", utterances)
    words = sorted({utterance.text for utterance in read_corpus(directory / "test.tsv")})
    (directory / "words.txt").write_text("\n".join(words), encoding="utf-8")
    return directory


@pytest.fixture(scope="session")
def hmm_model(speech_directory):
    return hondarki.train(speech_directory / "train.tsv", speech_directory / "model").model
