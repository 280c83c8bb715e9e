"""Alignment of short windows: strict first, then approximate, with garbage arcs that can skip words."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from hondarki_asr.alignment.garbage_model import GARBAGE_PHONE, GarbageModel
from hondarki_asr.alignment.tokens import AlignmentToken
from hondarki_asr.decoder.decodable import FrameScores
from hondarki_asr.decoder.nbest import DecodedPath, create_identity_label_table, decode_nbest
from hondarki_asr.fst.context_expansion import expand_states
from hondarki_asr.fst.grammars import build_transcript_grammar
from hondarki_asr.fst.prefix_tree import Grammar, build_prefix_trees
from hondarki_asr.models.interface import Segment
from hondarki_lexicon.entries import Lexicon, Variant

_WORD_SKIP_COST = 1.5
"""Added to a garbage arc for each doubling of the number of words that it skips."""
_GARBAGE_LOOP_PROBABILITY = 0.5
_RETRY_BEAM_SCALE = 4


class AlignmentWindow(NamedTuple):
    segment: Segment
    frame_times: np.ndarray
    """Each frame's start time in seconds."""
    token_indices: Sequence[int]
    """The indices of `tokens` in the transcript."""
    tokens: Sequence[AlignmentToken]


class WindowAlignment(NamedTuple):
    path: DecodedPath
    outputs: list[Variant | int]
    """A variant for each aligned word, and the skipped word count for each garbage arc."""
    frame_margins: np.ndarray

    @property
    def aligned_word_count(self) -> int:
        return sum(isinstance(output, Variant) for output in self.outputs)


class _AlignmentGraph:
    """A decoding graph with one grammar per window."""

    def __init__(
        self,
        garbage_model: GarbageModel,
        windows: Sequence[AlignmentWindow],
        lexicon: Lexicon,
        is_approximate: bool,
    ) -> None:
        self.garbage_model = garbage_model
        self.decoder_config = (
            garbage_model.config.approximate_decoder_config
            if is_approximate
            else garbage_model.config.strict_decoder_config
        )
        self.labeler = garbage_model.create_labeler()
        max_token_count = max(len(window.tokens) for window in windows)
        # Label n is the garbage arc that skips n words. Skipping one (a substitution) costs nothing extra.
        self.garbage_arcs = [
            self.labeler.create_arc(
                (Variant(GARBAGE_PHONE, (GARBAGE_PHONE,)),),
                math.exp(-garbage_model.config.entry_cost - _WORD_SKIP_COST * math.log2(max(skip_count, 1))),
                0,
            )
            for skip_count in range(max_token_count + 1 if is_approximate else 0)
        ]
        self.state_graph = expand_states(
            build_prefix_trees([self._build_grammar(window, lexicon) for window in windows]),
            garbage_model.topology,
        )
        self.word_labels = create_identity_label_table(len(self.labeler.labels))

    def _build_grammar(self, window: AlignmentWindow, lexicon: Lexicon) -> Grammar:
        """Build the grammar of `window`. `lexicon` has only full words, so state n precedes word n."""
        grammar = build_transcript_grammar(
            [token.lexicon_key for token in window.tokens], lexicon, self.labeler
        )
        if not self.garbage_arcs:
            return grammar
        # Garbage arcs lead to a second set of states, where continuing after a pause has a low cost.
        state_count = len(window.tokens) + 1
        arcs_by_state = {}
        for source_state in range(state_count):
            garbage_arcs = [
                self.garbage_arcs[target_state - source_state]._replace(
                    target_state=state_count + target_state
                )
                for target_state in range(source_state, state_count)
            ]
            word_arcs = grammar.arcs_by_state.get(source_state, [])
            arcs_by_state[source_state] = word_arcs + garbage_arcs
            arcs_by_state[state_count + source_state] = [
                *word_arcs,
                garbage_arcs[0]._replace(probability=_GARBAGE_LOOP_PROBABILITY),
            ]
        return Grammar(arcs_by_state, {state_count - 1: 0.0, 2 * state_count - 1: 0.0})

    def _resolve_label(self, label: int) -> Variant | int:
        variant = self.labeler.labels[label][0]
        return label if label < len(self.garbage_arcs) else 1 if GARBAGE_PHONE in variant.phones else variant

    def align_window(
        self, window_index: int, scores: FrameScores, beam_scale: float = 1
    ) -> WindowAlignment | None:
        decoder_config = replace(self.decoder_config, beam=beam_scale * self.decoder_config.beam)
        paths = decode_nbest(
            self.state_graph, scores, self.word_labels, decoder_config, grammar_index=window_index
        )
        if not paths or not paths[0].is_complete:
            return None
        return WindowAlignment(
            paths[0],
            [*map(self._resolve_label, paths[0].labels.tolist())],
            self.garbage_model.compute_margins(scores, paths[0]),
        )


def _needs_garbage_pass(window_alignment: WindowAlignment | None, garbage_model: GarbageModel) -> bool:
    """Return whether alignment failed, or the garbage phone gains over `entry_cost` on a frame range."""
    if window_alignment is None:
        return True
    cumulative_margins = np.concatenate([[0], window_alignment.frame_margins.cumsum()])
    return (
        np.maximum.accumulate(cumulative_margins) - cumulative_margins
    ).max() > garbage_model.config.entry_cost


def _retry_with_wider_beam(
    window_alignment: WindowAlignment, alignment_graph: _AlignmentGraph, scores: FrameScores
) -> WindowAlignment:
    """Realign with a wider beam if a garbage arc absorbed untranscribed speech or skipped several words.

    During untranscribed speech, the correct path can be pruned in favor of one that skips ahead to a
    similar-sounding word, so a wider beam may align more words.
    """
    if not any(isinstance(output, int) and output != 1 for output in window_alignment.outputs):
        return window_alignment
    wide_beam_alignment = alignment_graph.align_window(0, scores, _RETRY_BEAM_SCALE)
    return (
        wide_beam_alignment
        if wide_beam_alignment
        and wide_beam_alignment.aligned_word_count >= window_alignment.aligned_word_count
        else window_alignment
    )


def align_windows(
    garbage_model: GarbageModel, windows: Sequence[AlignmentWindow], lexicon: Lexicon
) -> list[WindowAlignment | None]:
    """Align one speaker's windows, with a speaker-adapted second pass for mismatches or dialect variants."""
    strict_graph = _AlignmentGraph(garbage_model, windows, lexicon, is_approximate=False)
    approximate_graphs: dict[int, _AlignmentGraph] = {}

    def run_alignment_pass(scores: Sequence[FrameScores]) -> list[WindowAlignment | None]:
        alignments = []
        for index, window_scores in enumerate(scores):
            if _needs_garbage_pass(
                alignment := strict_graph.align_window(index, window_scores), garbage_model
            ):
                if index not in approximate_graphs:
                    approximate_graphs[index] = _AlignmentGraph(
                        garbage_model, [windows[index]], lexicon, is_approximate=True
                    )
                alignment = approximate_graphs[index].align_window(0, window_scores)
            alignments.append(alignment)
        return alignments

    segments = [window.segment for window in windows]
    alignments = run_alignment_pass(scores := garbage_model.compute_scores(segments))
    # Adaptation barely moves boundaries; it only discriminates dialect variants and transcript errors.
    if not approximate_graphs and not any(
        variant.rules
        for window in windows
        for token in window.tokens
        for variant in lexicon[token.lexicon_key]
    ):
        return alignments
    paths = [alignment and alignment.path for alignment in alignments]
    adapted_scores = garbage_model.acoustic_model.compute_adapted_scores(segments, paths)
    if adapted_scores is not None:
        alignments = run_alignment_pass(scores := adapted_scores)
    return [
        _retry_with_wider_beam(alignment, approximate_graphs[index], scores[index])
        if alignment and index in approximate_graphs
        else alignment
        for index, alignment in enumerate(alignments)
    ]
