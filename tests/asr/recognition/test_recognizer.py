from concurrent.futures import ThreadPoolExecutor

import hondarki
from hondarki_asr.corpus import read_corpus
from hondarki_asr.recognition.config import RecognizerConfig
from hondarki_asr.recognition.recognizer import Recognizer
from hondarki_common.executor import create_executor


def test_concurrent_calls_share_one_recognizer(hmm_model, speech_directory):
    options = {"model": hmm_model, "words": speech_directory / "words.txt"}
    recognizer = Recognizer(RecognizerConfig(**options))
    corpus_paths = [speech_directory / "test.tsv", speech_directory / "control.tsv"]

    with create_executor(2) as executor, ThreadPoolExecutor(2) as callers:
        results = list(
            callers.map(
                lambda path: recognizer.transcribe_utterances(read_corpus(path), executor), corpus_paths
            )
        )

    for corpus_path, transcripts_by_id in zip(corpus_paths, results, strict=True):
        expected = {transcript.id: transcript for transcript in hondarki.transcribe(corpus_path, **options)}
        assert transcripts_by_id == expected


def test_config_paths_are_independent_of_working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    config = RecognizerConfig(model="fast", lm="text.arpa")
    assert config.lm == tmp_path / "text.arpa"
    assert (config.model_directory / "model.json").is_file()
