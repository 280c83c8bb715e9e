"""Anchor-based segmentation of a long recording and its transcript into alignment windows.

A first pass decodes the speech with a language model estimated on the transcript. An anchor is a trigram
shared by the hypothesis and the transcript that lies on the longest monotonic chain of such matches.
"""

import math
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from hondarki_asr.alignment.frame_buffer import FrameBuffer
from hondarki_asr.alignment.garbage_model import GARBAGE_PHONE, GarbageModel
from hondarki_asr.decoder.beam_search import NO_INDEX
from hondarki_asr.decoder.nbest import LabelTable, decode_nbest
from hondarki_asr.fst.context_expansion import expand_states
from hondarki_asr.fst.grammars import build_decoding_grammar
from hondarki_asr.fst.prefix_tree import build_prefix_trees
from hondarki_asr.hclg.compiler import build_ngram_arrays
from hondarki_asr.models.interface import Segment
from hondarki_asr.recognition.results import compute_phone_spans
from hondarki_lexicon.entries import Lexicon, Variant
from hondarki_lexicon.ngram.counts import count_ngrams
from hondarki_lexicon.ngram.smoothing import estimate_model

_MAX_VARIANTS_PER_WORD = 4
_SEGMENTS_PER_BATCH = 10
_FIRST_PASS_BEAM = 16.0
_MIN_ANCHOR_MARGIN = 2.0
"""A word with a smaller margin over the garbage model may be an artifact of the biased language model."""
_MAX_TRIGRAM_OCCURRENCES = 500
"""A trigram with more occurrences than this is too ambiguous to be an anchor."""
_WINDOW_RANGE_SECONDS = (6.0, 20.0)


class FirstPassWord(NamedTuple):
    """A word or garbage phone from the first pass, with its frame range in the frame buffer."""

    lexicon_key: str
    start_frame: int
    end_frame: int
    margin: float
    """Log-score margin over the garbage model."""


class CutPoint(NamedTuple):
    frame_index: int
    word_index: int
    pause_frame_count: int = 0


def decode_first_pass(
    garbage_model: GarbageModel,
    frame_buffer: FrameBuffer,
    lexicon_keys: Sequence[str],
    lexicon: Lexicon,
    report_progress: Callable[[float], None],
) -> list[FirstPassWord]:
    """Decode with the transcript's trigram model. `report_progress` receives the position in seconds."""
    ngram_automaton = estimate_model(
        count_ngrams([[list(lexicon_keys)]], 3), np.ones((1, 3))
    ).build_automaton()
    word_priors = dict(
        zip(
            ngram_automaton.vocabulary,
            np.exp(-ngram_automaton.costs[: len(ngram_automaton.vocabulary)]).tolist(),
            strict=True,
        )
    )
    pruned_lexicon = {
        lexicon_key: [
            variant._replace(word=lexicon_key)
            for variant in lexicon[lexicon_key][:_MAX_VARIANTS_PER_WORD]
            if GARBAGE_PHONE not in variant.phones
        ]
        for lexicon_key in dict.fromkeys(lexicon_keys)
    }
    # A short transcript gives its words high probabilities, so the garbage phone needs a comparable one.
    pruned_lexicon[GARBAGE_PHONE] = [
        Variant(
            GARBAGE_PHONE,
            (GARBAGE_PHONE,),
            max(math.exp(-garbage_model.config.entry_cost), 1 / len(pruned_lexicon)),
        )
    ]
    labeler = garbage_model.create_labeler()
    graph = expand_states(
        build_prefix_trees(
            [build_decoding_grammar(pruned_lexicon, labeler, word_priors, use_word_loop=True)]
        ),
        garbage_model.topology,
    )
    variants = [label[0] for label in labeler.labels]
    word_ids = np.array(
        [[ngram_automaton.word_to_id.get(variant.word, NO_INDEX)] for variant in variants], np.int32
    )
    label_table = LabelTable(
        word_ids,
        np.zeros(len(variants), np.float32),
        build_ngram_arrays(ngram_automaton)._replace(start_state=0),
    )
    decoder_config = replace(garbage_model.config.approximate_decoder_config, beam=_FIRST_PASS_BEAM)

    first_pass_words = []
    frame_ranges = list(pairwise(frame_buffer.segment_offsets.tolist()))
    for batch_start in range(0, len(frame_ranges), _SEGMENTS_PER_BATCH):
        batch = frame_ranges[batch_start : batch_start + _SEGMENTS_PER_BATCH]
        report_progress(frame_buffer.get_frame_times(np.array(batch[0][:1]))[0])
        segments = [Segment(0.0, frame_buffer.read_frames(*frame_range)) for frame_range in batch]
        for (segment_offset, _), segment, scores in zip(
            batch, segments, garbage_model.compute_scores(segments), strict=True
        ):
            for path in decode_nbest(graph, scores, label_table, decoder_config):
                phone_spans = compute_phone_spans(path)
                path_variants = [variants[label] for label in path.labels]
                speech_mask = garbage_model.detect_speech_frames(segment)
                frame_margins = garbage_model.compute_margins(scores, path)
                phone_ranges = pairwise([0, *accumulate(len(variant.phones) for variant in path_variants)])
                for variant, (phone_start, phone_end) in zip(path_variants, phone_ranges, strict=True):
                    word_frames = (
                        slice(phone_spans[phone_start][0], phone_spans[phone_end - 1][1])
                        if phone_end <= len(phone_spans)
                        else slice(0)
                    )
                    if speech_mask[word_frames].sum() > 1:
                        first_pass_words.append(
                            FirstPassWord(
                                variant.word,
                                segment_offset + word_frames.start,
                                segment_offset + word_frames.stop,
                                frame_margins[word_frames].sum(),
                            )
                        )
    return first_pass_words


def match_trigrams(hypothesis: Sequence[str], reference: Sequence[str]) -> list[tuple[int, int]]:
    """Return the longest increasing chain of (hypothesis index, reference index) with equal trigrams."""
    indices_by_trigram = defaultdict(list)
    for reference_index, trigram in enumerate(zip(reference, reference[1:], reference[2:], strict=False)):
        indices_by_trigram[trigram].append(reference_index)
    min_tail_indices: list[int] = []
    chains: list[tuple] = []
    for hypothesis_index, trigram in enumerate(zip(hypothesis, hypothesis[1:], hypothesis[2:], strict=False)):
        reference_indices = indices_by_trigram.get(trigram, [])
        for reference_index in (
            reversed(reference_indices) if len(reference_indices) <= _MAX_TRIGRAM_OCCURRENCES else ()
        ):
            chain_length = bisect_left(min_tail_indices, reference_index)
            if chain_length == len(min_tail_indices) or reference_index < min_tail_indices[chain_length]:
                min_tail_indices[chain_length : chain_length + 1] = [reference_index]
                chains[chain_length : chain_length + 1] = [
                    (hypothesis_index, reference_index, chains[chain_length - 1] if chain_length else ())
                ]
    index_pairs, chain_node = [], chains[-1] if chains else ()
    while chain_node:
        index_pairs.append(chain_node[:2])
        chain_node = chain_node[2]
    return index_pairs[::-1]


def _iter_candidate_cut_points(
    first_pass_words: Sequence[FirstPassWord], lexicon_keys: Sequence[str]
) -> Iterator[CutPoint]:
    previous_cut_point = CutPoint(0, 0)
    confident_keys = [
        word.lexicon_key if word.margin > _MIN_ANCHOR_MARGIN else GARBAGE_PHONE for word in first_pass_words
    ]
    for hypothesis_index, reference_index in match_trigrams(confident_keys, lexicon_keys):
        for word_offset in (1, 2):
            pause_start = first_pass_words[hypothesis_index + word_offset - 1].end_frame
            pause_end = first_pass_words[hypothesis_index + word_offset].start_frame
            cut_point = CutPoint(
                (pause_start + pause_end) // 2, reference_index + word_offset, pause_end - pause_start
            )
            if (
                cut_point.frame_index > previous_cut_point.frame_index
                and cut_point.word_index > previous_cut_point.word_index
            ):
                yield (previous_cut_point := cut_point)


def select_cut_points(
    first_pass_words: Sequence[FirstPassWord],
    lexicon_keys: Sequence[str],
    frame_buffer: FrameBuffer,
    max_word_count: int,
) -> list[CutPoint]:
    """Return cut points that span `frame_buffer`, at the longest pauses between anchored words.

    They are `_WINDOW_RANGE_SECONDS` apart where the anchors allow it.
    """
    min_frame_count, max_frame_count = (
        seconds / frame_buffer.frame_seconds for seconds in _WINDOW_RANGE_SECONDS
    )
    candidates = [
        *_iter_candidate_cut_points(first_pass_words, lexicon_keys),
        CutPoint(frame_buffer.frame_count, len(lexicon_keys), frame_buffer.frame_count),
    ]
    cut_points, start_index = [CutPoint(0, 0)], 0
    while start_index < len(candidates):
        end_index = start_index + 1
        while (
            end_index < len(candidates)
            and candidates[end_index].frame_index - cut_points[-1].frame_index <= max_frame_count
            and candidates[end_index].word_index - cut_points[-1].word_index <= max_word_count // 2
        ):
            end_index += 1
        eligible_indices = [
            index
            for index in range(start_index, end_index)
            if candidates[index].frame_index - cut_points[-1].frame_index >= min_frame_count
        ]
        start_index = (
            max(eligible_indices or [end_index - 1], key=lambda index: candidates[index].pause_frame_count)
            + 1
        )
        cut_points.append(candidates[start_index - 1])
    return cut_points
