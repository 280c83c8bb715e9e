"""Compiles a vocabulary into a decoding graph: pronunciations, graph construction and label metadata."""

import json
from collections import defaultdict
from collections.abc import Collection
from typing import Any

import numpy as np

from hondarki_asr.decoder.beam_search import NO_INDEX, NgramArrays
from hondarki_asr.decoder.nbest import EMPTY_NGRAM, LabelTable
from hondarki_asr.fst.context_expansion import expand_states
from hondarki_asr.fst.grammars import ArcLabeler, Label, build_decoding_grammar
from hondarki_asr.fst.oov import build_oov_lexicon
from hondarki_asr.fst.prefix_tree import build_prefix_trees
from hondarki_asr.fst.topology import Topology
from hondarki_asr.hclg.decoding_graph import DecodingGraph, GraphConfig
from hondarki_asr.pronunciation.dialect_prior import compute_dialect_label_mask
from hondarki_asr.pronunciation.lookup import build_phone_index, has_area, pronounce_tokens
from hondarki_asr.pronunciation.model import PronunciationModel
from hondarki_common.errors import HondarkiError, capture_warnings, logger
from hondarki_common.gc_control import disable_garbage_collection
from hondarki_lexicon.entries import Lexicon, is_ending
from hondarki_lexicon.formats import read_dictionary
from hondarki_lexicon.ngram import (
    BOS_TOKEN,
    EOS_TOKEN,
    UNK_TOKEN,
    NgramModel,
    load_bundled_language_model,
    read_arpa,
)
from hondarki_lexicon.text.word_lists import read_word_list

EXTRA_WORDS_TOTAL_PROBABILITY = 0.01
"""The unigram probability mass that is divided equally among the extra words."""
MAX_EXTRA_WORD_PROBABILITY = 1e-4
"""The upper limit on the probability added to one extra word."""
_SPECIAL_TOKENS = {BOS_TOKEN, EOS_TOKEN, UNK_TOKEN, "<eps>"}


@disable_garbage_collection()
def compile_decoding_graph(
    graph_config: GraphConfig, topology: Topology, pronunciation_model: PronunciationModel
) -> DecodingGraph:
    logger.info("Building the decoding graph. It is cached for later runs.")
    phone_index = build_phone_index(topology, pronunciation_model)
    with capture_warnings() as warnings:
        lexicon, ngram, extra_words = _build_graph_lexicon(graph_config, phone_index, pronunciation_model)
    word_to_id: dict[str, int] = {}
    if ngram is None:
        priors = dict.fromkeys((token for token in lexicon if not is_ending(token)), 1 / len(lexicon))
    else:
        word_to_id, priors = _compute_unigram_priors(ngram, extra_words)
        if UNK_TOKEN in word_to_id and pronunciation_model.is_basque and topology.is_ctc:
            lexicon |= build_oov_lexicon(lexicon)

    get_silence_probability = (
        (lambda _: 0.0) if topology.is_ctc else pronunciation_model.get_silence_probability
    )
    labeler = ArcLabeler(phone_index, get_silence_probability, graph_config.use_boundary_context)
    grammar = build_decoding_grammar(
        lexicon, labeler, priors, use_word_loop=graph_config.word_list_path is None
    )
    state_graph = expand_states(build_prefix_trees([grammar]), topology)
    labels = labeler.labels

    label_words = np.full((len(labels), 2), NO_INDEX, np.int32)
    for label_index, label in enumerate(labels):
        for token_index, variant in enumerate(label):
            label_words[label_index, token_index] = word_to_id.setdefault(variant.word, len(word_to_id))
    label_texts = [
        json.dumps(
            [
                (variant.word, variant.spelling or variant.word, variant.phones, variant.rules)
                for variant in label
            ]
        )
        for label in labels
    ]
    areas, area_odds = _compute_area_odds(labels)
    return DecodingGraph(
        state_graph,
        LabelTable(
            label_words,
            np.zeros(len(labels), np.float32),
            EMPTY_NGRAM if ngram is None else build_ngram_arrays(ngram),
        ),
        label_text=np.frombuffer("".join(label_texts).encode(), np.uint8),
        label_offsets=np.cumsum([0, *map(len, label_texts)]),
        is_word_start=np.array([not is_ending(label[0].word) for label in labels]),
        is_unknown=np.array([label[0].word == UNK_TOKEN for label in labels]),
        is_dialect=compute_dialect_label_mask(
            (rule for variant in label for rule in variant.rules) for label in labels
        ),
        areas=np.array(areas, str),
        area_odds=area_odds,
        warnings=np.array(warnings, str),
    )


def _build_graph_lexicon(
    graph_config: GraphConfig, phones: Collection[str], pronunciation_model: PronunciationModel
) -> tuple[Lexicon, NgramModel | None, list[str]]:
    """Return the variants of every token, the n-gram model or None, and the extra words."""
    dictionary_path = graph_config.dictionary_path or graph_config.model_dictionary_path
    dictionary = read_dictionary(dictionary_path, inventory=phones) if dictionary_path else None
    word_list_entries, extra_entries = (
        read_word_list(path) if path else []
        for path in (graph_config.word_list_path, graph_config.extra_words_path)
    )
    ngram = None
    if word_list_entries:
        tokens = [entry.word for entry in word_list_entries]
    elif (
        dictionary
        and not graph_config.lm_path
        and (graph_config.dictionary_path or not pronunciation_model.is_basque)
    ):
        tokens = list(dictionary)
    else:
        ngram = read_arpa(graph_config.lm_path) if graph_config.lm_path else load_bundled_language_model()
        tokens = [token for token in ngram.vocabulary if token.lower() not in _SPECIAL_TOKENS]
    variety_arguments = (graph_config.area, graph_config.town, ngram is not None, graph_config.rules_path)
    requested_tokens = dict.fromkeys(tokens + [entry.word for entry in extra_entries])
    lexicon = pronounce_tokens(
        requested_tokens,
        dictionary,
        pronunciation_model.is_basque,
        *variety_arguments,
        word_list_entries + extra_entries,
        # An open vocabulary has the speaker's own word, so it is never output as its synonym.
        use_synonyms=ngram is None,
    )
    if dictionary and (
        graph_config.town or graph_config.rules_path or not has_area(dictionary, graph_config.area)
    ):
        logger.warning(
            "%s is used unchanged: the requested variety applies only to words that it lacks.",
            dictionary_path,
        )
    for token, variants in lexicon.items():
        # The output keeps the spelling of the word list or n-gram, regardless of the dictionary's case.
        if word_list_entries or any(variant.word != token for variant in variants):
            usable_variants = (
                variant
                for variant in variants
                if not (word_list_entries and (variant.follows or variant.leaves))
            )
            lexicon[token] = [variant._replace(word=token) for variant in usable_variants]
    if not any(
        variant.phones and not variant.follows for variants in lexicon.values() for variant in variants
    ):
        source_path = graph_config.word_list_path or graph_config.lm_path or dictionary_path
        raise HondarkiError(
            "none of these words can be pronounced. Give a dictionary with --lexicon.", source_path
        )
    return pronunciation_model.reweight_lexicon(lexicon), ngram, [entry.word for entry in extra_entries]


def _compute_unigram_priors(
    ngram: NgramModel, extra_words: list[str]
) -> tuple[dict[str, int], dict[str, float]]:
    """Return each token's n-gram word id and its unigram probability."""
    word_to_id = dict(ngram.word_to_id)
    priors = dict(
        zip(word_to_id, np.exp(-ngram.costs[: len(word_to_id)].astype(float)).tolist(), strict=True)
    )
    for word in extra_words:
        # In n-gram contexts it maps to itself, its lowercase form or UNK_TOKEN. Its prior is always boosted.
        proxy_token = next(
            (token for token in (word, word.lower(), UNK_TOKEN) if token in ngram.word_to_id), None
        )
        base_probability = priors[proxy_token] if proxy_token and proxy_token != UNK_TOKEN else 0
        priors[word] = base_probability + min(
            MAX_EXTRA_WORD_PROBABILITY, EXTRA_WORDS_TOTAL_PROBABILITY / len(extra_words)
        )
        if proxy_token:
            word_to_id[word] = ngram.word_to_id[proxy_token]
    return word_to_id, priors


def build_ngram_arrays(model: NgramModel) -> NgramArrays:
    arrays = (np.array(getattr(model, name)) for name in NgramArrays._fields[:6])
    return NgramArrays._make(
        [*arrays, int(model.start_state), model.word_to_id[EOS_TOKEN], len(model.vocabulary)]
    )


def _compute_area_odds(labels: list[Label]) -> tuple[list[str], np.ndarray]:
    row_indices: dict[tuple[Any, ...], int] = defaultdict(lambda: len(row_indices))
    label_row_indices = [
        row_indices[
            tuple((variant.probability, *variant.by_area.items()) for variant in label if variant.by_area)
        ]
        for label in labels
    ]
    areas = sorted({area for row in row_indices for _, *area_items in row for area, _ in area_items})
    area_odds = np.ones((len(row_indices), len(areas)), np.float32)
    for row_index, row in enumerate(row_indices):
        for probability, *area_items in row:
            area_probabilities = dict(area_items)
            area_odds[row_index] *= [area_probabilities.get(area, 0.0) / probability for area in areas]
    return areas, area_odds[label_row_indices]
