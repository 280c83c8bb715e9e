"""Token-passing beam search in numba. The caller allocates all buffers, and grows them on overflow.

A token is the best path to a graph node with one language model state. The n-gram is composed on the fly
at labeled arcs, so that the graph holds only the lexicon.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import njit

from hondarki_asr.decoder.decodable import SCORE_WINDOW_FRAMES, FrameScores, fill_score_window
from hondarki_asr.decoder.jit import cached_njit
from hondarki_asr.fst.context_expansion import NONEMITTING_COLUMN

NO_INDEX = -1
NO_PATH, TOKEN_OVERFLOW, BACKPOINTER_OVERFLOW, LATTICE_ARC_OVERFLOW = -1, -2, -3, -4
HISTOGRAM_BIN_COUNT = 64

TOKEN_DTYPE = np.dtype(
    [
        ("node", "u4"),
        ("history", "i4"),  # the language model's state
        ("cost", "f4"),
        ("lookahead_cost", "f4"),  # the acoustic lookahead included in `cost`, for pruning only
        ("previous", "i4"),  # backpointer index
        ("arc", "i4"),
        ("sibling", "i4"),  # the next token at the same node
        ("word_hash", "u4"),  # hash of the word sequence so far
        ("lattice_arc", "i4"),  # head of a linked list of lattice arcs
    ],
    align=True,
)
# One backpointer per unpruned token. A lattice arc keeps a recombined path with different words.
BACKPOINTER_DTYPE = np.dtype(
    [("previous", "i4"), ("arc", "i4"), ("cost", "f4"), ("lattice_arc", "i4")], align=True
)


class NgramArrays(NamedTuple):
    """The arrays of a back-off automaton. State 0 has an arc for each word, in order."""

    offsets: np.ndarray
    words: np.ndarray
    costs: np.ndarray
    targets: np.ndarray
    backoff_states: np.ndarray
    backoff_costs: np.ndarray
    start_state: int
    end_word_id: int
    vocabulary_size: int
    """Word ids from this value up are not scored by the n-gram."""


class SearchBuffers(NamedTuple):
    tokens: np.ndarray
    """[2, capacity]: the tokens of the current frame and of the next frame."""
    token_list_heads: np.ndarray
    """Index of each node's most recent token. Stale entries are detected, so the array is never cleared."""
    backpointers: np.ndarray
    lattice_arcs: np.ndarray
    score_windows: np.ndarray
    window_starts: np.ndarray
    histogram: np.ndarray


@njit(_nrt=False)
def _advance_lm_state(ngram: NgramArrays, state: int, word_id: int) -> tuple[np.float32, int]:
    """Return the cost of `word_id` in `state`, minus the graph's unigram cost, and the next LM state."""
    cost = -ngram.costs[word_id]
    while state:
        low_index, end_index = ngram.offsets[state], ngram.offsets[state + 1]
        range_size = end_index - low_index
        while range_size > 1:
            half_size = range_size >> 1
            low_index += half_size if ngram.words[low_index + half_size] <= word_id else 0
            range_size -= half_size
        if range_size and ngram.words[low_index] == word_id:
            return cost + ngram.costs[low_index], ngram.targets[low_index]
        cost += ngram.backoff_costs[state]
        state = ngram.backoff_states[state]
    return cost + ngram.costs[word_id], ngram.targets[word_id]


@njit(_nrt=False)
def _store_backpointer(token: Any, backpointer: Any) -> None:
    backpointer.previous = token.previous
    backpointer.arc = token.arc
    backpointer.cost = token.cost
    backpointer.lattice_arc = token.lattice_arc


@njit(_nrt=False)
def _compute_adaptive_beam(
    tokens: np.ndarray,
    token_count: int,
    best_cost: np.float32,
    beam: np.float32,
    max_active: int,
    histogram: np.ndarray,
) -> np.float32:
    """Return the beam that keeps about `max_active` tokens (histogram pruning)."""
    for bin_index in range(HISTOGRAM_BIN_COUNT + 1):
        histogram[bin_index] = 0
    for index in range(token_count):
        histogram[int(min((tokens[index].cost - best_cost) / beam, 1.0) * HISTOGRAM_BIN_COUNT)] += 1
    for bin_index in range(HISTOGRAM_BIN_COUNT):
        max_active -= histogram[bin_index]
        if max_active < 0:
            return np.float32(beam * (bin_index + 1) / HISTOGRAM_BIN_COUNT)
    return beam


@cached_njit(nogil=True, _nrt=False, error_model="numpy")
def run_beam_search(
    offsets: np.ndarray,
    arcs: np.ndarray,
    final_costs: np.ndarray,
    start_node: int,
    label_words: np.ndarray,
    label_costs: np.ndarray,
    ngram: NgramArrays,
    scores: FrameScores,
    acoustic_scale: np.float32,
    acoustic_lookahead: np.float32,
    beam: np.float32,
    history_beam: np.float32,
    lattice_beam: np.float32,
    max_active: int,
    buffers: SearchBuffers,
) -> tuple[int, bool]:
    """Return the index of the final backpointer, and whether the best path reached a final state.

    A negative index is an error code: NO_PATH or one of the overflow codes.
    """
    list_heads, backpointers, lattice_arcs = (
        buffers.token_list_heads,
        buffers.backpointers,
        buffers.lattice_arcs,
    )
    score_windows, window_starts = buffers.score_windows, buffers.window_starts
    for index in range(len(window_starts)):
        window_starts[index] = -SCORE_WINDOW_FRAMES
    tokens, next_tokens = buffers.tokens[0], buffers.tokens[1]
    token = tokens[0]
    token.node, token.history, token.word_hash = start_node, ngram.start_state, 0
    token.cost = token.lookahead_cost = 0
    token.previous = token.arc = token.sibling = token.lattice_arc = NO_INDEX
    token_count, best_index, backpointer_count, lattice_arc_count = 1, 0, 0, 0

    for frame in range(scores.shape[0]):
        best_cost, best_lookahead_cost = tokens[best_index].cost, tokens[best_index].lookahead_cost
        adaptive_beam = (
            beam
            if token_count <= max_active
            else _compute_adaptive_beam(tokens, token_count, best_cost, beam, max_active, buffers.histogram)
        )
        cutoff = best_cost + adaptive_beam
        next_best_cost, next_cutoff = np.float32(np.inf), np.float32(np.inf)
        next_best_index, next_token_count = 0, 0
        # The best token is expanded first, to set a tight `next_cutoff` for the others.
        first_index = best_index
        i = 0
        while i < token_count:  # tokens that reach a nonemitting node are appended to this frame's list
            token = tokens[np.uint32(first_index if i == 0 else 0 if i == first_index else i)]
            i += 1
            if token.cost > cutoff:
                continue
            if backpointer_count == len(backpointers):
                return BACKPOINTER_OVERFLOW, False
            _store_backpointer(token, backpointers[np.uint32(backpointer_count)])
            backpointer_index = backpointer_count
            backpointer_count += 1

            for arc_index in range(offsets[token.node], offsets[np.uint32(token.node + 1)]):
                arc = arcs[np.uint32(arc_index)]
                cost = token.cost + arc.cost
                history, word_hash = token.history, token.word_hash
                if arc.column == NONEMITTING_COLUMN:
                    if cost > cutoff:
                        continue
                    target_tokens, target_count, lookahead_cost = tokens, token_count, best_lookahead_cost
                    cost += lookahead_cost - token.lookahead_cost
                else:
                    column = np.uint32(arc.column)
                    window_offset = frame - window_starts[column]
                    if window_offset >= SCORE_WINDOW_FRAMES:
                        if cost > cutoff + history_beam:
                            continue
                        fill_score_window(scores, int(column), frame, score_windows)
                        window_starts[column], window_offset = frame, 0
                    acoustic_score = acoustic_scale * score_windows[column, np.uint32(window_offset)]
                    lookahead_cost = np.float32(0)
                    if acoustic_lookahead:
                        lookahead_offset = min(
                            window_offset + min(2, scores.shape[0] - 1 - frame), SCORE_WINDOW_FRAMES - 1
                        )
                        lookahead_cost = -acoustic_lookahead * (
                            acoustic_score
                            + acoustic_scale * score_windows[column, np.uint32(lookahead_offset)]
                        )
                    cost += lookahead_cost - acoustic_score - token.lookahead_cost
                    if arc.label >= 0:
                        if cost > next_cutoff + history_beam:
                            continue
                        cost += label_costs[np.uint32(arc.label)]
                        for word_index in range(label_words.shape[1]):
                            word_id = label_words[np.uint32(arc.label), word_index]
                            if word_id != NO_INDEX:
                                word_hash = np.uint32(word_hash * 1000003 + word_id + 1)
                            if 0 <= word_id < ngram.vocabulary_size:
                                lm_cost, history = _advance_lm_state(ngram, history, word_id)
                                cost += lm_cost
                    if not cost < next_cutoff:
                        continue
                    target_tokens, target_count = next_tokens, next_token_count

                head_index = list_heads[arc.target]
                slot = (
                    np.int32(head_index)
                    if head_index < target_count and target_tokens[head_index].node == arc.target
                    else np.int32(NO_INDEX)
                )
                sibling_index, best_node_cost = slot, cost
                while slot != NO_INDEX and target_tokens[np.uint32(slot)].history != history:
                    best_node_cost = min(best_node_cost, target_tokens[np.uint32(slot)].cost)
                    slot = target_tokens[np.uint32(slot)].sibling
                # Tokens at one node have the same future acoustic costs, so only the n-gram can reorder them.
                if cost > best_node_cost + history_beam:
                    continue
                if slot == NO_INDEX:
                    if target_count == len(target_tokens):
                        return TOKEN_OVERFLOW, False
                    slot = np.int32(target_count)
                    target_token = target_tokens[np.uint32(slot)]
                    target_token.node, target_token.history = arc.target, history
                    target_token.sibling, target_token.lattice_arc = sibling_index, NO_INDEX
                    list_heads[arc.target] = slot
                    if arc.column == NONEMITTING_COLUMN:
                        token_count += 1
                    else:
                        next_token_count += 1
                else:
                    target_token = target_tokens[np.uint32(slot)]
                    if target_token.word_hash != word_hash and abs(target_token.cost - cost) < lattice_beam:
                        if lattice_arc_count == len(lattice_arcs):
                            return LATTICE_ARC_OVERFLOW, False
                        lattice_arc = lattice_arcs[lattice_arc_count]
                        if cost < target_token.cost:
                            lattice_arc.previous, lattice_arc.arc = target_token.previous, target_token.arc
                            lattice_arc.cost = target_token.cost
                        else:
                            lattice_arc.previous, lattice_arc.arc = backpointer_index, arc_index
                            lattice_arc.cost = cost
                        lattice_arc.lattice_arc = target_token.lattice_arc
                        target_token.lattice_arc = lattice_arc_count
                        lattice_arc_count += 1
                    if cost >= target_token.cost:
                        continue
                target_token.cost, target_token.previous = cost, backpointer_index
                target_token.arc, target_token.word_hash = arc_index, word_hash
                target_token.lookahead_cost = lookahead_cost
                if cost < next_best_cost and arc.column != NONEMITTING_COLUMN:
                    next_best_cost, next_best_index = cost, int(slot)
                    next_cutoff = cost + min(beam, adaptive_beam + np.float32(0.5))
        if next_token_count == 0:
            return NO_PATH, False
        tokens, next_tokens = next_tokens, tokens
        token_count, best_index = next_token_count, next_best_index

    if backpointer_count + token_count + 1 > len(backpointers):
        return BACKPOINTER_OVERFLOW, False
    if lattice_arc_count + token_count > len(lattice_arcs):
        return LATTICE_ARC_OVERFLOW, False
    is_complete = False
    for index in range(token_count):
        is_complete |= final_costs[tokens[index].node] < np.inf
    # The final backpointer points to the best last-frame token, with a lattice arc to each competitive one.
    final_backpointer = backpointers[backpointer_count + token_count]
    final_backpointer.arc, final_backpointer.cost, final_backpointer.lattice_arc = NO_INDEX, np.inf, NO_INDEX
    for index in range(token_count):
        token = tokens[index]
        cost = token.cost - token.lookahead_cost + (final_costs[token.node] if is_complete else np.float32(0))
        if ngram.vocabulary_size and cost < np.inf:
            cost += (
                _advance_lm_state(ngram, token.history, ngram.end_word_id)[0] + ngram.costs[ngram.end_word_id]
            )
        _store_backpointer(token, backpointers[backpointer_count + index])
        if cost < final_backpointer.cost + lattice_beam:
            lattice_arc = lattice_arcs[lattice_arc_count + index]
            lattice_arc.previous, lattice_arc.arc = backpointer_count + index, NO_INDEX
            lattice_arc.cost, lattice_arc.lattice_arc = cost, final_backpointer.lattice_arc
            final_backpointer.lattice_arc = lattice_arc_count + index
        if cost < final_backpointer.cost:
            final_backpointer.previous, final_backpointer.cost = backpointer_count + index, cost
    return (backpointer_count + token_count if final_backpointer.cost < np.inf else NO_PATH), is_complete


@cached_njit(nogil=True, _nrt=False)
def trace_backpointers(backpointers: np.ndarray, backpointer_index: int, path_indices: np.ndarray) -> int:
    """Fill `path_indices` with the path ending at `backpointer_index`, in reverse. Return its length."""
    length = 0
    while backpointer_index != NO_INDEX:
        path_indices[length] = backpointer_index
        backpointer_index = backpointers[backpointer_index].previous
        length += 1
    return length
