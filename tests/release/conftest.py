import shutil

import numpy as np
import pytest

import hondarki
from hondarki_asr.audio import read_audio, write_wav
from hondarki_asr.corpus import read_corpus, write_corpus
from tests.asr.audio.test_reader import encode_audio

SENTENCES = """\
Gaur goizean Mikelek lan egin du Bilbon.
Etxe berria erosi dut mendian.
Lagunak lan egiten du itsasoan.
Amak ez du ezer ikusi.
Bihar lan egingo dugu etxean.
"""
CONLLU_SENTENCE = """\
# text = Mikel etorri da
1\tMikel\tMikel\tPROPN\t_\t_\t_\t_\t_\tNER=B-PER
2\tetorri\tetorri\tVERB\t_\t_\t_\t_\t_\t_
3\tda\tizan\tAUX\t_\t_\t_\t_\t_\t_

"""


@pytest.fixture
def empty_working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def sample_directory(speech_directory, hmm_model, tmp_path_factory):
    """Return a directory with the sample files that the docs' examples use. Its speech is synthetic."""
    directory = tmp_path_factory.mktemp("samples")
    train_utterances = read_corpus(speech_directory / "train.tsv")[::3]
    test_utterances = read_corpus(speech_directory / "test.tsv")[:24]
    shutil.copytree(hmm_model, directory / "model")
    for corpus_name, utterances in {
        "corpus": train_utterances,
        "few": train_utterances[:6],
        "test": test_utterances,
        "mine": test_utterances,
    }.items():
        write_corpus(directory / f"{corpus_name}.tsv", utterances)

    speaker_utterances = [
        utterance
        for utterance in read_corpus(speech_directory / "control.tsv")
        if utterance.speaker == "test01"
    ]
    samples = np.concatenate(
        [np.pad(read_audio(utterance.audio, 16000), 4000) for utterance in speaker_utterances]
    )
    write_wav(directory / "tape.wav", samples, 16000)
    encode_audio(directory / "interview.m4a", "aac", 16000, [samples[:48000]])
    words = sorted(
        {word for utterance in (*train_utterances, *test_utterances) for word in utterance.text.split()}
    )
    text_by_file_name = {
        "tape.txt": "".join(f"{utterance.text}.\n" for utterance in speaker_utterances),
        "words.txt": "".join(f"{utterance.text}\n" for utterance in test_utterances) + "mendia\n",
        "names.txt": "Olatzegi\n",
        "text.txt": SENTENCES + "".join(f"{utterance.text}\n" for utterance in test_utterances),
        "western.txt": "Eztot ezer ikusi.\n",
        "pairs.tsv": "western\tstandard\n"
        + "".join(f"{utterance.dialect_text}\t{utterance.text}\n" for utterance in test_utterances),
        "system.txt": "".join(f"{utterance.id}\t{utterance.dialect_text}\n" for utterance in test_utterances),
        "mine.conllu": CONLLU_SENTENCE * 3,
    }
    for file_name, text in text_by_file_name.items():
        (directory / file_name).write_text(text, "utf-8")
    hondarki.write_lexicon(words, directory / "words.dic", format="mfa", area="standard", jobs=1)
    hondarki.lm(directory / "text.txt", out=directory / "text.arpa")
    return directory
