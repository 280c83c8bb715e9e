import math
from itertools import chain

import pytest

import hondarki
from hondarki_common.tables import read_table
from hondarki_lexicon.entries import is_ending, join_tokens
from hondarki_lexicon.morphology import split_words
from hondarki_lexicon.morphology.segmentation import get_valid_endings
from hondarki_lexicon.ngram import load_bundled_language_model
from hondarki_lexicon.ngram.builder import compute_perplexity, segment_sentences
from hondarki_lexicon.text.tokenizer import tokenize_words


def compute_total_cost(sentence):
    return sum(load_bundled_language_model().compute_sentence_costs(chain(*split_words(sentence.split()))))


def test_bundled_model_prefers_grammatical_sentences():
    assert compute_total_cost("etxera joan naiz") + 7.5 < compute_total_cost("naiz joan etxera")
    assert compute_total_cost("lagunak etorri dira") < compute_total_cost("lagunak etorri dut")


@pytest.mark.parametrize("history", ["", "etxe", "nesk", "txakurr", "ez da", "mendi +an", "pentsa"])
def test_bundled_model_normalizes_over_valid_joins(history):
    model, state = load_bundled_language_model(), load_bundled_language_model().start_state
    for token in history.split():
        state = model.score_word(state, model.word_to_id[token])[1]
    probabilities = {
        token: math.exp(-model.score_word(state, word_id)[0]) for token, word_id in model.word_to_id.items()
    }
    assert sum(probabilities.values()) == pytest.approx(1, abs=0.007)
    valid_endings = get_valid_endings(history.split()[-1]) if history else ()
    assert (
        max(
            probability
            for token, probability in probabilities.items()
            if is_ending(token) and token not in valid_endings
        )
        < 1e-90
    )


def test_bundled_model_has_low_oov_rate(shared_directory):
    rows = read_table(shared_directory / "speech" / "basque-dev" / "corpus.tsv", ["text"])
    evaluation = compute_perplexity(
        load_bundled_language_model(), segment_sentences([tokenize_words(row["text"]) for _, row in rows])
    )
    assert evaluation.unknown_words <= 0.012 * evaluation.words


def test_user_subword_model_contains_only_valid_joins(tmp_path):
    (tmp_path / "t").write_text(
        "Etxean txakurrak daude.\nNeska mendira joango da 1936an.\n", encoding="utf-8"
    )
    lm_result = hondarki.lm(tmp_path / "t", out=tmp_path / "m", split=True, order=2, test=tmp_path / "t")
    vocabulary, bigrams = lm_result.ngrams.vocabulary, lm_result.ngrams.tables[1]
    token_pairs = [
        (vocabulary[prefix_row], vocabulary[word_id])
        for prefix_row, word_id in zip(bigrams.prefix_rows, bigrams.word_ids, strict=True)
    ]
    stem_ending_pairs = [pair for pair in token_pairs if is_ending(pair[1])]
    assert {"etxean", "txakurrak", "mendira"} <= {join_tokens(pair)[0] for pair in stem_ending_pairs}
    assert all(ending in get_valid_endings(stem) for stem, ending in stem_ending_pairs)
    assert hondarki.perplexity(tmp_path / "t", tmp_path / "m") == pytest.approx(lm_result.test, rel=1e-4)
    assert lm_result.test.words == 8
