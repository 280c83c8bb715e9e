"""Accuracy on real data. Each threshold is just above the documented figure, so a regression fails.

After an improvement, lower the threshold with the figure in the docs.
"""

import pytest
from rapidfuzz.distance import Levenshtein

import hondarki
from hondarki.annotation.io.conllu import read_conllu
from hondarki_common.tables import read_table
from hondarki_lexicon.morphology.negation import is_negative
from hondarki_lexicon.normalizer import load_normalizer
from hondarki_lexicon.text.tokenizer import tokenize_words
from tests.support import require_encoder


@pytest.mark.parametrize(
    ("preset", "encoder_name", "max_wer"),
    [("fast", "openai/whisper-small", 16.1), ("accurate", "openai/whisper-large-v3-turbo", 7.3)],
)
def test_preset_wer_on_basque_dev(shared_directory, preset, encoder_name, max_wer):
    require_encoder(encoder_name)
    corpus_path = shared_directory / "speech/basque-dev/corpus.tsv"
    transcripts = hondarki.transcribe(corpus_path, model=preset)
    assert hondarki.score(corpus_path, transcripts, parts=False).wer <= max_wer


def test_hmm_wer_on_an4(shared_directory, tmp_path):
    an4_directory = shared_directory / "speech/an4"
    model = hondarki.train(an4_directory / "train.tsv", tmp_path / "model", an4_directory / "an4.dic").model
    transcripts = hondarki.transcribe(an4_directory / "test.tsv", model=model, lm=an4_directory / "an4.lm")
    # The figure is 5.2. Rounding that differs between processors moves it by up to 0.5.
    assert hondarki.score(an4_directory / "test.tsv", transcripts, parts=False).wer <= 5.9


def read_parallel_rows(shared_directory, table_name):
    table = read_table(shared_directory / "text" / table_name, ["split", "western", "standard"])
    return [row for _, row in table]


def compute_wer(hypotheses, references):
    hypotheses, references = (list(map(tokenize_words, lines)) for lines in (hypotheses, references))
    return (
        100 * sum(map(Levenshtein.distance, hypotheses, references, strict=True)) / sum(map(len, references))
    )


@pytest.mark.parametrize(
    ("table_name", "split", "synonyms", "max_wer"),
    [
        # The written references paraphrase, so they are scored with synonyms too.
        ("western-standard.tsv", "dev", True, 11.4),
        ("western-standard.tsv", "train", True, 9.6),
        ("western-standard.tsv", "dev", False, 12.8),
        ("western-oral.tsv", "dev", False, 14.3),
    ],
)
def test_normalize_wer_on_western_text(shared_directory, table_name, split, synonyms, max_wer):
    rows = [row for row in read_parallel_rows(shared_directory, table_name) if row["split"] == split]
    hypotheses = [hondarki.normalize(row["western"], synonyms=synonyms) for row in rows]
    assert compute_wer(hypotheses, [row["standard"] for row in rows]) <= max_wer


def test_normalize_changes_few_standard_words(shared_directory):
    lines = [sentence.text for sentence in read_conllu(shared_directory / "text/treebank-dev.conllu")]
    assert compute_wer(hondarki.normalize("\n".join(lines)).split("\n"), lines) <= 0.08


@pytest.mark.parametrize("is_punctuated", [True, False])
def test_normalize_changes_few_spanish_words_spliced_into_western_lines(shared_directory, is_punctuated):
    corpus_path = shared_directory / "speech/other-languages/es/corpus.tsv"
    sentences = [row["text"] for _, row in read_table(corpus_path, ["text"])]
    changed_count = word_count = 0
    for sentence, row in zip(
        sentences, read_parallel_rows(shared_directory, "western-oral.tsv"), strict=False
    ):
        western_words = row["western"].split()
        middle = len(western_words) // 2
        parts = [" ".join(western_words[:middle]), sentence, " ".join(western_words[middle:])]
        parts = parts if is_punctuated else [" ".join(tokenize_words(part)) for part in parts]
        start = len(parts[0]) + 1
        changed_count += sum(
            start <= first_token.start < start + len(parts[1])
            for first_token, _, _ in load_normalizer().find_replacements(" ".join(parts))
        )
        word_count += len(tokenize_words(sentence))
    assert 100 * changed_count / word_count <= 0.5


def test_normalize_preserves_every_negation(shared_directory):
    rows = read_parallel_rows(shared_directory, "western-oral.tsv")
    for row in rows:
        output_count, expected_count = (
            sum(map(is_negative, tokenize_words(text)))
            for text in (hondarki.normalize(row["western"]), row["standard"])
        )
        assert output_count == expected_count, row["western"]
    assert len(rows) == 312


def test_tagger_accuracy_on_treebank_dev(shared_directory):
    references = read_conllu(shared_directory / "text/treebank-dev.conllu")
    text = "\n".join(sentence.text for sentence in references)
    hypotheses = hondarki.annotate(text, tokenized=True, skip=["entities"])
    word_pairs = [
        word_pair
        for reference, hypothesis in zip(references, hypotheses, strict=True)
        for word_pair in zip(reference.words, hypothesis.words, strict=True)
    ]
    for field_name in ("upos", "lemma"):
        correct_count = sum(
            getattr(left, field_name) == getattr(right, field_name) for left, right in word_pairs
        )
        assert 100 * correct_count / len(word_pairs) >= 97.3, field_name
