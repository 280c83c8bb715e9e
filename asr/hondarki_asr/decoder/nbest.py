"""N-best decoding of one segment: runs the beam search, retries with wider beams, and extracts the paths."""

import heapq
import threading
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Annotated, NamedTuple

import numpy as np
from pydantic import Field

from hondarki_asr.decoder import beam_search
from hondarki_asr.decoder.beam_search import (
    BACKPOINTER_DTYPE,
    NO_INDEX,
    TOKEN_DTYPE,
    NgramArrays,
    SearchBuffers,
)
from hondarki_asr.decoder.decodable import SCORE_WINDOW_FRAMES, FrameScores
from hondarki_asr.fst.context_expansion import NONEMITTING_COLUMN, StateGraph
from hondarki_common.cancellation import raise_if_canceled
from hondarki_common.errors import HondarkiError
from hondarki_common.validation import Cost, UnitInterval

RETRY_BEAM_FACTORS = (1, 2.5, 12)
MAX_BACKPOINTER_COUNT = 1 << 27
"""2 GiB of backpointers: a few minutes of speech at the widest useful beam."""
_MAX_PATHS_PER_HYPOTHESIS = 8


@dataclass(frozen=True)
class DecoderConfig:
    """Costs and beams are in the language model's natural-log units."""

    lm_weight: Annotated[float, Field(ge=0.001, le=1000)]
    """Weight of the grammar costs relative to the frame scores."""
    beam: Annotated[float, Field(ge=0.001, le=1e6)]
    word_penalty: Cost = 0.0
    unknown_penalty: Cost = 0.0
    """Added for an out-of-vocabulary word."""
    dialect_penalty: Cost = 0.0
    """Added for a dialect form, until the speaker is known to use them."""
    max_active: Annotated[int, Field(ge=1, le=10**6)] = 7000
    acoustic_lookahead: Annotated[float, Field(ge=0, le=100)] = field(
        default=0.0, metadata={"alias": "foresight"}
    )
    """Extra weight, for pruning only, of a state's current and future scores. HMM states span many frames."""
    history_beam_ratio: UnitInterval = field(default=0.5, metadata={"alias": "history_share"})
    """Fraction of `beam` that applies between tokens at the same graph node with different LM states."""
    lattice_beam_ratio: UnitInterval = field(default=0.6, metadata={"alias": "detour_share"})
    """Fraction of `beam` within which alternative paths are kept if `nbest` > 1."""


class LabelTable(NamedTuple):
    """The word ids and costs of a graph's output labels, and the n-gram that scores the words."""

    label_words: np.ndarray
    """[label, 2]: the token's word id, and the id of a following ending without phones, or -1."""
    label_costs: np.ndarray
    ngram: NgramArrays


_EMPTY_INT_ARRAY, _EMPTY_FLOAT_ARRAY = np.zeros(0, np.int32), np.zeros(0, np.float32)
EMPTY_NGRAM = NgramArrays(
    _EMPTY_INT_ARRAY,
    _EMPTY_INT_ARRAY,
    _EMPTY_FLOAT_ARRAY,
    _EMPTY_INT_ARRAY,
    _EMPTY_INT_ARRAY,
    _EMPTY_FLOAT_ARRAY,
    0,
    NO_INDEX,
    0,
)


def create_identity_label_table(label_count: int) -> LabelTable:
    return LabelTable(
        np.arange(label_count, dtype=np.int32)[:, None], np.zeros(label_count, np.float32), EMPTY_NGRAM
    )


class DecodedPath(NamedTuple):
    cost: float
    labels: np.ndarray
    nodes: np.ndarray
    """The phone symbol and state aligned to each frame."""
    columns: np.ndarray
    phone_starts: np.ndarray
    """The frames at which a phone or a pause begins."""
    is_complete: bool
    """False if the path does not end in a final state of the grammar."""


class _SearchWorkspace(threading.local):
    """Thread-local buffers that consecutive searches reuse."""

    def __init__(self) -> None:
        self.buffers = SearchBuffers(
            tokens=np.empty((2, 1 << 15), TOKEN_DTYPE),
            token_list_heads=np.empty(0, np.uint32),
            backpointers=np.empty(1 << 20, BACKPOINTER_DTYPE),
            lattice_arcs=np.empty(1 << 16, BACKPOINTER_DTYPE),
            score_windows=np.empty((0, SCORE_WINDOW_FRAMES), np.float32),
            window_starts=np.empty(0, np.int32),
            histogram=np.empty(beam_search.HISTOGRAM_BIN_COUNT + 1, np.int32),
        )

    def ensure_capacity(self, node_count: int, column_count: int) -> None:
        if len(self.buffers.token_list_heads) < node_count:
            self.buffers = self.buffers._replace(token_list_heads=np.zeros(node_count, np.uint32))
        if len(self.buffers.score_windows) != column_count:
            score_windows = np.empty((column_count, SCORE_WINDOW_FRAMES), np.float32)
            window_starts = np.empty(column_count, np.int32)
            self.buffers = self.buffers._replace(score_windows=score_windows, window_starts=window_starts)

    def grow_buffer(self, overflow_code: int) -> None:
        buffer_name = {
            beam_search.TOKEN_OVERFLOW: "tokens",
            beam_search.BACKPOINTER_OVERFLOW: "backpointers",
            beam_search.LATTICE_ARC_OVERFLOW: "lattice_arcs",
        }[overflow_code]
        old_buffer = getattr(self.buffers, buffer_name)
        if old_buffer.size >= MAX_BACKPOINTER_COUNT:
            raise HondarkiError("the search needs over 2 GiB. Narrow the beam, or split the recording.")
        new_buffer = np.empty(
            (*old_buffer.shape[:-1], min(4 * old_buffer.shape[-1], MAX_BACKPOINTER_COUNT)), old_buffer.dtype
        )
        self.buffers = self.buffers._replace(**{buffer_name: new_buffer})


_workspace = _SearchWorkspace()


def _build_decoded_path(
    graph: StateGraph, cost: float, arc_indices: np.ndarray, is_complete: bool
) -> DecodedPath:
    arcs = graph.arcs[arc_indices[arc_indices != NO_INDEX]]
    labels, is_emitting = arcs["label"], arcs["column"] != NONEMITTING_COLUMN
    targets = arcs["target"][is_emitting]
    nodes = graph.nodes[targets]
    is_phone_start = nodes["state"] == 0
    is_phone_start[1:] &= targets[1:] != targets[:-1]
    return DecodedPath(
        cost,
        labels[labels >= 0],
        nodes,
        arcs["column"][is_emitting],
        is_phone_start.nonzero()[0],
        is_complete,
    )


def _iter_paths_by_cost(
    buffers: SearchBuffers, final_backpointer: int, frame_count: int
) -> Iterator[tuple[float, np.ndarray]]:
    """Yield the cost and arc indices of each lattice path, in order of increasing cost.

    Each path is derived from the best one by substituting lattice arcs, from the last frame to the first.
    """
    backpointers, lattice_arcs = buffers.backpointers, buffers.lattice_arcs
    path_indices = np.empty(2 * frame_count + 3, np.int32)
    # Heap entry: cost, tie-breaker, backpointer to trace from, arcs after the lattice arc, and its graph arc.
    heap = [
        (float(backpointers[final_backpointer]["cost"]), 0, final_backpointer, _EMPTY_INT_ARRAY, NO_INDEX)
    ]
    push_count = 0
    while heap:
        cost, _, backpointer_index, suffix_arcs, branch_arc = heapq.heappop(heap)
        path_length = beam_search.trace_backpointers(backpointers, backpointer_index, path_indices)
        traceback = backpointers[path_indices[:path_length]]
        reversed_arcs = np.concatenate([suffix_arcs, [branch_arc], traceback["arc"]], dtype=np.int32)
        yield cost, reversed_arcs[::-1]
        for position in (traceback["lattice_arc"] != NO_INDEX).nonzero()[0].tolist():
            _, _, best_cost, lattice_arc_index = traceback[position].item()
            while lattice_arc_index != NO_INDEX:
                previous_index, arc_index, alternative_cost, lattice_arc_index = lattice_arcs[
                    lattice_arc_index
                ].item()
                if not (
                    arc_index == NO_INDEX and previous_index == backpointers[final_backpointer]["previous"]
                ):
                    push_count += 1
                    heap_entry = (
                        cost + alternative_cost - best_cost,
                        push_count,
                        previous_index,
                        reversed_arcs[: len(suffix_arcs) + 1 + position],
                        arc_index,
                    )
                    heapq.heappush(heap, heap_entry)


def decode_nbest(
    graph: StateGraph,
    scores: FrameScores,
    label_table: LabelTable,
    decoder_config: DecoderConfig,
    nbest: int = 1,
    grammar_index: int = 0,
) -> list[DecodedPath]:
    """Return up to `nbest` paths with distinct word sequences, in order of increasing cost.

    A failed search is retried with a wider beam. The first path is exact within the beam. An alternative may
    be missed if it branches off a worse alignment of the same words. The list is empty if all paths are
    pruned, and its paths are incomplete if none reaches a final state.
    """
    raise_if_canceled()
    frame_count, column_count = scores.shape
    if frame_count == 0:
        return []
    _workspace.ensure_capacity(len(graph.nodes), column_count)
    for beam_factor in RETRY_BEAM_FACTORS:
        beam = np.float32(decoder_config.beam * beam_factor)
        search_parameters = (
            np.float32(1 / decoder_config.lm_weight),
            np.float32(decoder_config.acoustic_lookahead),
            beam,
            beam * np.float32(decoder_config.history_beam_ratio),
            beam * np.float32(decoder_config.lattice_beam_ratio) if nbest > 1 else np.float32(0),
            int(decoder_config.max_active * beam_factor),
        )
        graph_arguments = (
            graph.offsets,
            graph.arcs,
            graph.final_costs,
            int(graph.start_nodes[grammar_index]),
            *label_table,
        )
        while True:
            final_backpointer, is_complete = beam_search.run_beam_search(
                *graph_arguments, scores, *search_parameters, _workspace.buffers
            )
            if final_backpointer >= beam_search.NO_PATH:
                break
            _workspace.grow_buffer(overflow_code=final_backpointer)
        if is_complete:
            break
    if final_backpointer == beam_search.NO_PATH:
        return []

    path_by_words: dict[bytes, DecodedPath] = {}
    attempts = range(nbest * _MAX_PATHS_PER_HYPOTHESIS)
    for _, (cost, arc_indices) in zip(
        attempts, _iter_paths_by_cost(_workspace.buffers, final_backpointer, frame_count), strict=False
    ):
        path = _build_decoded_path(graph, cost, arc_indices, is_complete)
        word_ids = label_table.label_words[path.labels]
        path_by_words.setdefault(word_ids[word_ids != NO_INDEX].tobytes(), path)
        if len(path_by_words) == nbest:
            break
    return list(path_by_words.values())
