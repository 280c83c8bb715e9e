"""The graph compiler and beam search, against exhaustive Viterbi over every sentence of the grammar."""

import itertools
import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hondarki_asr.decoder.beam_search import NgramArrays
from hondarki_asr.decoder.nbest import EMPTY_NGRAM, DecoderConfig, LabelTable, decode_nbest
from hondarki_asr.fst.context_expansion import expand_states
from hondarki_asr.fst.grammars import (
    NO_WORD_COST,
    ArcLabeler,
    build_decoding_grammar,
    build_transcript_grammar,
)
from hondarki_asr.fst.prefix_tree import PAUSE_SELF_LOOP_COST, build_prefix_trees
from hondarki_asr.fst.topology import FLAG_BIT_COUNT, PAUSE_SYMBOL, Topology, build_ctc_topology
from hondarki_asr.recognition.results import compute_phone_spans
from hondarki_lexicon.entries import Variant

PHONES = ("<sil>", "a", "b", "c")
PHONE_TO_INDEX = {phone: index for index, phone in enumerate(PHONES)}
UNPRUNED_CONFIG = DecoderConfig(lm_weight=1, beam=1e6, max_active=10**6)
COLUMN_COUNT = 7
STATES_PER_PHONE = 2
PAUSE_PROBABILITY = 0.3


def generate_topology(rng):
    columns = rng.integers(0, COLUMN_COUNT, (4, 4, 4, 4, STATES_PER_PHONE)).astype(np.int16)
    return Topology(PHONES, columns, *rng.random((2, COLUMN_COUNT)).astype(np.float32))


def generate_lexicon(rng):
    def sample_phones():
        return tuple(rng.choice(PHONES[1:], rng.integers(1, 4)))

    return {
        word: [
            Variant(word, sample_phones(), probability, joint=1)
            for probability in (0.7, 0.3)[: rng.integers(1, 3)]
        ]
        for word in "xyz"
    }


def compile_graph(grammar, labeler, topology, ngram=EMPTY_NGRAM):
    graph = expand_states(build_prefix_trees([grammar]), topology)
    word_ids = [["xyz".index(label[0].word)] for label in labeler.labels]
    return graph, LabelTable(np.array(word_ids, np.int32), np.zeros(len(word_ids), np.float32), ngram)


def compute_viterbi_cost(columns, scores, topology):
    """Return the best path cost through the left-to-right state sequence `columns`."""
    costs = np.full(len(columns), np.inf)
    costs[0] = -scores[0, columns[0]]
    for frame_scores in scores[1:]:
        forward_costs = np.append(np.inf, (costs + topology.forward_costs[columns])[:-1])
        costs = np.minimum(costs + topology.self_loop_costs[columns], forward_costs) - frame_scores[columns]
    return costs[-1] + topology.forward_costs[columns[-1]]


def get_state_columns(symbols, topology):
    phones = [symbol >> FLAG_BIT_COUNT for symbol in symbols]
    boundary_flags = [bool(symbol & 4) for symbol in symbols]
    left_contexts = [0] + [
        0 if is_boundary else phone for phone, is_boundary in zip(phones, boundary_flags, strict=True)
    ]
    right_contexts = [
        0 if is_boundary else phone
        for phone, is_boundary in zip([*phones[1:], 0], boundary_flags, strict=True)
    ]
    contexts = zip(phones, symbols, left_contexts, right_contexts, strict=False)
    return np.concatenate(
        [
            topology.columns[phone, symbol & 3, left_context, right_context]
            for phone, symbol, left_context, right_context in contexts
        ]
    )


def iter_sentences(lexicon, labeler, max_phone_count):
    """Yield every (words, symbols, cost) of at most `max_phone_count` phones, with every pause sequence."""

    def iter_pause_sequences(max_pause_count, no_pause_cost, first_pause_cost):
        yield (), no_pause_cost
        for pause_count in range(1, max_pause_count + 1):
            yield (PAUSE_SYMBOL,) * pause_count, first_pause_cost + (pause_count - 1) * PAUSE_SELF_LOOP_COST

    def iter_extensions(words, symbols, cost):
        yield words, symbols, cost
        for variant in itertools.chain(*lexicon.values()):
            extended_symbols = symbols + labeler.encode_symbols((variant,))
            if len(extended_symbols) <= max_phone_count:
                for pause_symbols, pause_cost in iter_pause_sequences(
                    max_phone_count - len(extended_symbols),
                    -math.log(1 - PAUSE_PROBABILITY),
                    -math.log(PAUSE_PROBABILITY),
                ):
                    total_cost = cost + pause_cost - math.log(variant.probability)
                    yield from iter_extensions(
                        (*words, variant.word), extended_symbols + pause_symbols, total_cost
                    )

    for pause_symbols, cost in iter_pause_sequences(max_phone_count, 0, 0):
        yield from iter_extensions((), pause_symbols, cost)


def search_exhaustively(lexicon, labeler, topology, scores, compute_grammar_cost):
    """Return the best path cost of each sentence."""
    best_costs = {}
    for words, symbols, cost in iter_sentences(lexicon, labeler, len(scores) // STATES_PER_PHONE):
        if symbols and (grammar_cost := compute_grammar_cost(words)) < math.inf:
            total_cost = (
                cost
                + grammar_cost
                + compute_viterbi_cost(get_state_columns(symbols, topology), scores, topology)
            )
            best_costs[words] = min(total_cost, best_costs.get(words, math.inf))
    return best_costs


def generate_bigram_model(rng):
    """Return a random backoff bigram model, its unigram probabilities and a sentence cost function.

    The vocabulary is x, y, z and </s>. States 1 to 3 follow a word, and state 4 is the start state.
    """
    unigram_costs, backoff_costs = rng.random(4) * 3, rng.random(5)
    bigram_costs = {
        (state, word_id): rng.random() * 3
        for state in range(1, 5)
        for word_id in range(4)
        if rng.random() < 0.5
    }
    arcs = [(0, word, cost) for word, cost in enumerate(unigram_costs)] + [
        (*state_and_word, cost) for state_and_word, cost in bigram_costs.items()
    ]
    states, words, costs = map(np.array, zip(*arcs, strict=True))
    ngram = NgramArrays(
        np.searchsorted(states, np.arange(6)).astype(np.int32),
        words.astype(np.int32),
        costs.astype(np.float32),
        ((words + 1) % 4).astype(np.int32),
        np.zeros(5, np.int32),
        backoff_costs.astype(np.float32),
        4,
        3,
        4,
    )

    def compute_sentence_cost(sentence):
        word_ids = [*map("xyz".index, sentence), 3]
        states = [4] + [word_id + 1 for word_id in word_ids]
        return sum(
            bigram_costs.get((state, word_id), backoff_costs[state] + unigram_costs[word_id])
            for state, word_id in zip(states, word_ids, strict=False)
        )

    return ngram, dict(zip("xyz", np.exp(-unigram_costs), strict=False)), compute_sentence_cost


@given(st.integers(0, 10**6), st.sampled_from(["bigram", "isolated word", "transcript"]), st.booleans())
def test_unpruned_search_matches_exhaustive_viterbi(seed, grammar_type, use_boundary_context):
    rng = np.random.default_rng(seed)
    topology, lexicon = generate_topology(rng), generate_lexicon(rng)
    labeler = ArcLabeler(PHONE_TO_INDEX, lambda _: PAUSE_PROBABILITY, use_boundary_context)
    ngram, priors, compute_grammar_cost = generate_bigram_model(rng)
    if grammar_type == "bigram":
        grammar = build_decoding_grammar(lexicon, labeler, priors, use_word_loop=True)
    elif grammar_type == "isolated word":
        grammar, ngram = build_decoding_grammar(lexicon, labeler, {}, use_word_loop=False), EMPTY_NGRAM
        compute_grammar_cost = lambda words: {0: NO_WORD_COST, 1: 0}.get(len(words), math.inf)  # noqa: E731
    else:
        grammar, ngram = build_transcript_grammar("xy", lexicon, labeler), EMPTY_NGRAM
        compute_grammar_cost = lambda words: 0 if words == ("x", "y") else math.inf  # noqa: E731
    graph, label_table = compile_graph(grammar, labeler, topology, ngram)
    scores = (3 * rng.standard_normal((9, COLUMN_COUNT))).astype(np.float32)

    expected_costs = search_exhaustively(lexicon, labeler, topology, scores, compute_grammar_cost)
    paths = decode_nbest(
        graph, scores, label_table, replace(UNPRUNED_CONFIG, acoustic_lookahead=seed % 2), nbest=3
    )
    if not expected_costs:
        assert not any(path.is_complete for path in paths)
        return
    assert paths[0].cost == pytest.approx(min(expected_costs.values()), abs=1e-3)
    hypotheses = [tuple(labeler.labels[label][0].word for label in path.labels) for path in paths]
    assert expected_costs[hypotheses[0]] == pytest.approx(paths[0].cost, abs=1e-3)
    assert len(set(hypotheses)) == len(hypotheses)
    assert all(
        path.cost >= expected_costs[hypothesis] - 1e-3
        for hypothesis, path in zip(hypotheses, paths, strict=True)
    )
    assert [path.cost for path in paths] == sorted(path.cost for path in paths)
    assert all(len(path.columns) == len(scores) for path in paths)
    if grammar_type == "isolated word" and len(expected_costs) > 1:
        assert len(paths) > 1


@given(st.integers(0, 10**6))
def test_ctc_search_matches_best_frame_labeling(seed):
    rng = np.random.default_rng(seed)
    lexicon, labeler = generate_lexicon(rng), ArcLabeler(PHONE_TO_INDEX, lambda _: 0.0)
    graph, label_table = compile_graph(
        build_transcript_grammar("xy", lexicon, labeler), labeler, build_ctc_topology(PHONES[1:])
    )
    scores = rng.standard_normal((5, 4)).astype(np.float32)
    pronunciation_probabilities = {}
    for x_variant, y_variant in itertools.product(lexicon["x"], lexicon["y"]):
        sentence_phones = x_variant.phones + y_variant.phones
        pronunciation_probabilities[sentence_phones] = max(
            x_variant.probability * y_variant.probability, pronunciation_probabilities.get(sentence_phones, 0)
        )
    costs = [
        -math.log(pronunciation_probabilities[phones]) - scores[range(5), frame_labels].sum()
        for frame_labels in itertools.product(range(4), repeat=5)
        if (phones := tuple(PHONES[column] for column, _ in itertools.groupby(frame_labels) if column))
        in pronunciation_probabilities
    ]
    complete_costs = [
        path.cost for path in decode_nbest(graph, scores, label_table, UNPRUNED_CONFIG) if path.is_complete
    ]
    assert complete_costs == pytest.approx([min(costs)] if costs else [], abs=1e-3)


def create_one_hot_scores(columns):
    return np.log(np.eye(4, dtype=np.float32)[columns] + 1e-9)


def test_graph_enforces_boundary_classes_and_allows_empty_endings():
    lexicon = {
        "x": [Variant("x", ("a",), leaves="vowel")],
        "y": [Variant("y", ("b",), leaves="consonant")],
        "+z": [Variant("+z", ("c",), follows="consonant"), Variant("+z", (), follows="vowel")],
    }
    labeler = ArcLabeler(PHONE_TO_INDEX, lambda _: 0.0)
    graph = expand_states(
        build_prefix_trees([build_decoding_grammar(lexicon, labeler, {}, use_word_loop=False)]),
        build_ctc_topology(PHONES[1:]),
    )
    label_count = len(labeler.labels)
    label_table = LabelTable(
        np.arange(label_count, dtype=np.int32)[:, None], np.zeros(label_count, np.float32), EMPTY_NGRAM
    )

    def decode_columns(columns):
        (path,) = decode_nbest(graph, create_one_hot_scores(columns), label_table, UNPRUNED_CONFIG)
        return [variant.word for label in path.labels for variant in labeler.labels[label]], path

    assert decode_columns([0, 1, 1, 0])[0] == ["x", "+z"]
    tokens, path = decode_columns([0, 2, 2, 0, 3, 0])
    assert (tokens, compute_phone_spans(path), path.cost) == (
        ["y", "+z"],
        [(1, 3), (4, 5)],
        pytest.approx(0, abs=1e-3),
    )
    assert decode_columns([1, 3])[1].cost > 20


def test_incomplete_search_retries_with_wider_beam():
    labeler = ArcLabeler(PHONE_TO_INDEX, lambda _: 0.0)
    grammar = build_transcript_grammar("x", {"x": [Variant("x", ("a", "b"))]}, labeler)
    graph, label_table = compile_graph(grammar, labeler, build_ctc_topology(PHONES[1:]))
    (path,) = decode_nbest(
        graph, create_one_hot_scores([1, 1, 1]), label_table, DecoderConfig(lm_weight=1, beam=3)
    )
    assert (path.is_complete, path.columns.tolist()) == (True, [1, 1, 2])
