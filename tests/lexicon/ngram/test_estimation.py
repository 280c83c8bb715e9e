import dataclasses
import math
import random

import numpy as np
import pytest

import hondarki
from hondarki_lexicon.ngram import read_arpa
from hondarki_lexicon.ngram.binary import COST_QUANTIZATION_STEP, read_binary_model, write_binary_model
from hondarki_lexicon.ngram.builder import compute_perplexity, estimate_pruned_model
from hondarki_lexicon.ngram.counts import count_ngrams
from hondarki_lexicon.ngram.model import ZERO_PROBABILITY_COST
from hondarki_lexicon.ngram.smoothing import ClassBackoffConfig
from hondarki_lexicon.ngram.tuning import tune_weights

TRAINING_TEXT = "Etxe handia da.\netxe txikia da\n\nHandia da etxea!\nda\n"
# Log10 probabilities from KenLM 0.3.0: lmplz -o 3 --discount_fallback on the same words.
KENLM_LOG_PROBABILITIES = {
    "etxe handia da": [-0.48187077, -0.40540656, -0.11646759, -0.48855072],
    "handia da etxea": [-0.73020667, -0.11646759, -0.43547225, -0.13425015],
    "txikia etxe": [-0.2369125 - 0.80370533, -0.19629467 - 0.80370533, -0.19629467 - 0.78440017],
    "da da": [-0.8272114, -0.30103 - 0.041392703 - 1, -0.8257929],
}
VALID_ENDINGS = {
    "etxe": ["+a", "+ren"],
    "mendi": ["+a", "+ren"],
    "lagun": ["+a", "+en"],
    "ur": ["+a", "+en"],
    "eta": [],
    "da": [],
}


def generate_sentences(seed, sentence_count, stems=tuple(VALID_ENDINGS)):
    rng = random.Random(seed)
    stem_sequences = (
        rng.choices(stems, range(1, len(stems) + 1), k=rng.randint(1, 4)) for _ in range(sentence_count)
    )
    return [
        [token for stem in stem_sequence for token in (stem, rng.choice([*VALID_ENDINGS[stem], ""])) if token]
        for stem_sequence in stem_sequences
    ]


def build_class_backoff_config(vocabulary):
    endings = [token for token in vocabulary if token[0] == "+"]
    allowed_mask = np.array(
        [[ending in VALID_ENDINGS.get(token, ()) for ending in endings] for token in vocabulary]
    )
    class_masks, class_ids = np.unique(allowed_mask, axis=0, return_inverse=True)
    return ClassBackoffConfig(
        class_ids, np.array(list(map(vocabulary.index, endings))), class_masks, frequent_word_count=3
    )


def build_ngrams(order=3, max_ngrams=None, use_class_backoff=False):
    word_counts = {("etxe", "+ren"): 9, ("ur",): 2, ("ur", "+en"): 1, ("berri",): 3}
    counts = count_ngrams(
        [generate_sentences(1, 25), generate_sentences(2, 60), word_counts], order, ["+a", "+en", "zahar"]
    )
    weights = np.random.default_rng(0).uniform(0.1, 2, (3, order))
    return estimate_pruned_model(
        counts,
        weights,
        max_ngrams,
        build_class_backoff_config(counts.vocabulary) if use_class_backoff else None,
    )


def test_log_probabilities_match_kenlm(run_cli, tmp_path):
    (tmp_path / "t.txt").write_text(TRAINING_TEXT)
    assert run_cli("lm", tmp_path / "t.txt", "-o", tmp_path / "m.arpa.gz").returncode == 0
    model = read_arpa(tmp_path / "m.arpa.gz")
    for sentence, expected in KENLM_LOG_PROBABILITIES.items():
        assert np.array(model.compute_sentence_costs(sentence.split())) / -math.log(10) == pytest.approx(
            expected, abs=1e-5
        )
    (tmp_path / "test.txt").write_text("Etxe handia da")
    evaluation = hondarki.perplexity(tmp_path / "test.txt", tmp_path / "m.arpa.gz")
    assert evaluation == pytest.approx(
        (10 ** -np.mean(KENLM_LOG_PROBABILITIES["etxe handia da"]), 3, 0, 1), abs=1e-4
    )


@pytest.mark.parametrize("max_ngrams", [None, 0, 15, 120])
@pytest.mark.parametrize(
    ("order", "use_class_backoff"), [(1, False), (2, False), (4, False), (2, True), (4, True)]
)
def test_state_probabilities_sum_to_one(order, use_class_backoff, max_ngrams):
    ngrams = build_ngrams(order, max_ngrams, use_class_backoff)
    model = ngrams.build_automaton()
    for state in range(len(model.backoff_states)):
        total_probability = sum(
            math.exp(-model.score_word(state, word_id)[0]) for word_id in range(len(model.vocabulary))
        )
        assert total_probability == pytest.approx(1, abs=1e-5)
    assert max_ngrams is None or sum(len(table.word_ids) for table in ngrams.tables[1:]) <= max_ngrams


def test_invalid_joins_have_zero_probability():
    model = build_ngrams(max_ngrams=15, use_class_backoff=True).build_automaton()
    for stem, endings in VALID_ENDINGS.items():
        for ending in ("+a", "+en", "+ren"):
            assert (model.compute_sentence_costs(["da", stem, ending])[2] < 20) == (ending in endings)
    assert (
        min(model.compute_sentence_costs(["+a"])[0], model.compute_sentence_costs(["ur", "+a", "+a"])[2])
        > ZERO_PROBABILITY_COST - 10
    )


def test_pruning_retains_most_informative_ngrams():
    corpus = [["a", "b"]] * 50 + [
        [first_word, second_word] for first_word in "cdefg" for second_word in "cdefg"
    ]
    model = estimate_pruned_model(count_ngrams([corpus], 2), np.ones((1, 2)), 3)
    retained_bigrams = zip(model.tables[1].prefix_rows, model.tables[1].word_ids, strict=True)
    assert {
        model.vocabulary[prefix_row] + model.vocabulary[word_id] for prefix_row, word_id in retained_bigrams
    } == {"<s>a", "ab", "b</s>"}


def test_tuning_favors_corpus_matching_held_out_data():
    reversed_stems = tuple(reversed(VALID_ENDINGS))
    counts = count_ngrams(
        [generate_sentences(1, 30), generate_sentences(2, 300), generate_sentences(3, 300, reversed_stems)], 2
    )
    held_out_sentences = generate_sentences(4, 200)
    weights = tune_weights(counts, held_out_sentences)
    assert weights[1, 1] > 13 * weights[2, 1]
    tuned_evaluation, uniform_evaluation = (
        compute_perplexity(
            estimate_pruned_model(counts, corpus_weights, None).build_automaton(), held_out_sentences
        )
        for corpus_weights in (weights, np.ones((3, 2)))
    )
    assert tuned_evaluation.perplexity < uniform_evaluation.perplexity


def test_binary_model_round_trip(tmp_path):
    ngrams = build_ngrams(4, 120, use_class_backoff=True)
    write_binary_model(ngrams, tmp_path / "m.npz")
    original_model = ngrams.build_automaton()
    loaded_model = read_binary_model(tmp_path / "m.npz").build_automaton()
    for sentence in generate_sentences(9, 50):
        assert loaded_model.compute_sentence_costs(sentence) == pytest.approx(
            original_model.compute_sentence_costs(sentence), abs=2.5 * COST_QUANTIZATION_STEP
        )


def test_corpus_manifest_contributes_only_transcripts(tmp_path):
    (tmp_path / "corpus.tsv").write_text("id\taudio\ttext\nu1\tu1.wav\tEtxea da.\n")
    assert hondarki.lm(tmp_path / "corpus.tsv").ngrams.vocabulary[3:] == ["da", "etxea"]


def test_arpa_round_trip(tmp_path):
    (tmp_path / "a").write_text("\n".join(map(" ".join, generate_sentences(1, 80))))
    (tmp_path / "b").write_text(TRAINING_TEXT)
    lm_result = hondarki.lm(
        tmp_path / "a", tmp_path / "b", out=tmp_path / "m", order=5, weights=[1, 3], max_ngrams=150
    )
    actual, expected = (
        dataclasses.asdict(model) for model in (read_arpa(tmp_path / "m"), lm_result.ngrams.build_automaton())
    )
    assert actual.pop("vocabulary") == expected.pop("vocabulary")
    for field_name, expected_array in expected.items():
        assert actual[field_name] == pytest.approx(expected_array, abs=1e-4)


@pytest.mark.parametrize(
    ("options", "expected_message"),
    [
        ({"order": 0}, "order"),
        ({"weights": [1, 2]}, "each of the 1 texts"),
        ({"weights": [math.nan]}, "weights"),
        ({"out": "t"}, "overwrite"),
        ({"test": "empty"}, "no words"),
    ],
)
def test_invalid_lm_options_raise_error(tmp_path, monkeypatch, options, expected_message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "t").write_text(TRAINING_TEXT)
    (tmp_path / "empty").write_text("...\n")
    with pytest.raises(hondarki.HondarkiError, match=expected_message):
        hondarki.lm("t", **options)
