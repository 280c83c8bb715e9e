"""Expands a phone transducer with phonetic context and HMM states into the decoder's graph, vectorized.

Phones are joined at nonemitting nodes, each a transducer state with one left and one right context phone.
Each phone arc becomes chains of HMM states between such nodes, with common prefixes and suffixes merged.
"""

from typing import NamedTuple

import numpy as np

from hondarki_asr.fst.prefix_tree import NO_LABEL, PhoneGraph
from hondarki_asr.fst.topology import CONTEXT_BOUNDARY_FLAG, FLAG_BIT_COUNT, SILENCE_INDEX, Topology

NONEMITTING_COLUMN = -1
"""The score column of a node that consumes no frame."""
NO_SYMBOL = -1
ARC_DTYPE = np.dtype([("target", "u4"), ("column", "i4"), ("label", "i4"), ("cost", "f4")], align=True)
NODE_DTYPE = np.dtype([("symbol", "i2"), ("state", "i2")])


class StateGraph(NamedTuple):
    """A weighted transducer from score columns to variants. An arc carries its target's column.

    No arc joins two nonemitting nodes, and no nonemitting node is final.
    """

    offsets: np.ndarray
    arcs: np.ndarray
    final_costs: np.ndarray
    nodes: np.ndarray
    start_nodes: np.ndarray
    """One nonemitting node per compiled grammar."""


class _Edges(NamedTuple):
    sources: np.ndarray
    targets: np.ndarray
    labels: np.ndarray
    costs: np.ndarray

    def select_edges(self, selector: np.ndarray) -> _Edges:
        return _Edges(*(field[selector] for field in self))


def _create_unlabeled_edges(sources: np.ndarray, targets: np.ndarray, costs: np.ndarray) -> _Edges:
    return _Edges(sources, targets, np.full(len(sources), NO_LABEL, np.int32), costs)


def _concatenate_edges(*edge_sets: _Edges) -> _Edges:
    return _Edges(*map(np.concatenate, zip(*edge_sets, strict=True)))


def _compute_group_offsets(group_indices: np.ndarray, group_count: int) -> np.ndarray:
    return np.concatenate([[0], np.cumsum(np.bincount(group_indices, minlength=group_count))])


def _find_matching_indices(sorted_keys: np.ndarray, query_keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return all index pairs (i, j) with query_keys[i] == sorted_keys[j], as two arrays."""
    offsets = _compute_group_offsets(sorted_keys, int(query_keys.max(initial=0)) + 1)
    match_counts = offsets[query_keys + 1] - offsets[query_keys]
    query_indices = np.repeat(np.arange(len(query_keys)), match_counts)
    index_shifts = offsets[query_keys] - np.cumsum(match_counts) + match_counts
    return query_indices, np.arange(len(query_indices)) + index_shifts[query_indices]


def _deduplicate_pairs(first_values: np.ndarray, second_values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    keys = np.sort(first_values.astype(np.int64) << 32 | second_values)
    keys = keys[np.diff(keys, prepend=-1) != 0]
    return keys >> 32, keys & 0xFFFFFFFF


def _index_unique_keys(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the first index of each unique key, and each key's rank among the unique keys."""
    return np.unique(keys, return_index=True, return_inverse=True)[1:]


def _hash_splitmix64(values: np.ndarray) -> np.ndarray:
    """Return the SplitMix64 hashes of `values`. Their sum is an order-independent hash of a set."""
    hashes = values.astype(np.uint64) + np.uint64(0x9E3779B97F4A7C15)
    for shift, multiplier in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        hashes = (hashes ^ hashes >> np.uint64(shift)) * np.uint64(multiplier)
    return hashes ^ hashes >> np.uint64(31)


class _StateChains(NamedTuple):
    """The emitting nodes and their edges. Their ids follow those of the nonemitting nodes."""

    edges: _Edges
    columns: np.ndarray
    nodes: np.ndarray
    node_row_indices: np.ndarray
    """For each node, a row that passes through it."""
    entry_nodes: np.ndarray
    """For each row, its first node."""


def _build_state_chains(
    topology: Topology,
    prefix_group_ids: np.ndarray,
    symbols: np.ndarray,
    columns: np.ndarray,
    right_contexts: np.ndarray,
    nonemitting_targets: np.ndarray,
    nonemitting_count: int,
) -> _StateChains:
    """Build a chain of HMM states for each row: a context-dependent phone that ends at a nonemitting node.

    Rows with the same entry in `prefix_group_ids` differ only in their right context.
    """
    groups_by_state = []
    group_ids = prefix_group_ids
    for state_columns in columns.T:
        first_rows, group_ids = _index_unique_keys(group_ids << 16 | state_columns)
        groups_by_state.append((first_rows, group_ids))

    state_layers = []
    next_nodes, node_count = nonemitting_targets, nonemitting_count
    for state in reversed(range(len(groups_by_state))):
        first_rows, group_ids = groups_by_state[state]
        is_blank = topology.is_ctc and state == len(groups_by_state) - 1
        source_groups, targets = group_ids, next_nodes
        if topology.is_ctc and not is_blank:
            is_blank_optional = right_contexts != symbols >> FLAG_BIT_COUNT
            source_groups = np.append(group_ids, group_ids[is_blank_optional])
            targets = np.append(next_nodes, nonemitting_targets[is_blank_optional])
        source_groups, targets = _deduplicate_pairs(source_groups, targets)
        nodes = np.empty(len(first_rows), NODE_DTYPE)
        nodes["symbol"], nodes["state"] = NO_SYMBOL if is_blank else symbols[first_rows], state
        node_columns = columns[first_rows, state].astype(np.int64)
        # Groups with the same column and the same successors are merged into one node.
        signatures = np.add.reduceat(
            _hash_splitmix64(targets), _compute_group_offsets(source_groups, len(first_rows))[:-1]
        )
        signatures += _hash_splitmix64(~(node_columns << 16 | nodes["symbol"] + 1))
        unique_groups, merged_ids = _index_unique_keys(signatures)
        is_representative = unique_groups[merged_ids[source_groups]] == source_groups
        source_groups, targets = source_groups[is_representative], targets[is_representative]
        edges = _create_unlabeled_edges(
            merged_ids[source_groups] + node_count,
            targets,
            topology.forward_costs[node_columns[source_groups]],
        )
        state_layers.append(
            (edges, node_columns[unique_groups], nodes[unique_groups], first_rows[unique_groups])
        )
        next_nodes, node_count = merged_ids[group_ids] + node_count, node_count + len(unique_groups)
    edge_sets, *node_fields = zip(*state_layers, strict=True)
    node_columns, nodes, node_rows = map(np.concatenate, node_fields)
    return _StateChains(_concatenate_edges(*edge_sets), node_columns, nodes, node_rows, next_nodes)


def _bypass_nonemitting_nodes(
    chain_edges: _Edges, outgoing_edges: _Edges, nonemitting_count: int
) -> tuple[_Edges, np.ndarray]:
    """Remove the nonemitting nodes that save few arcs, since each visit to one costs the search a token.

    Return the resulting edges and a mask of the retained nonemitting nodes.
    """
    outgoing_edges = outgoing_edges.select_edges(np.argsort(outgoing_edges.sources, kind="stable"))
    has_nonemitting_target = chain_edges.targets < nonemitting_count
    in_degrees = np.bincount(chain_edges.targets[has_nonemitting_target], minlength=nonemitting_count)
    out_degrees = np.bincount(outgoing_edges.sources, minlength=nonemitting_count)
    is_retained = (in_degrees == 0) | ((in_degrees - 1) * (out_degrees - 1) > 2)
    has_removed_target = has_nonemitting_target.copy()
    has_removed_target[has_nonemitting_target] = ~is_retained[chain_edges.targets[has_nonemitting_target]]
    incoming_edges = chain_edges.select_edges(has_removed_target)
    incoming_indices, outgoing_indices = _find_matching_indices(
        outgoing_edges.sources, incoming_edges.targets
    )
    successor_edges = outgoing_edges.select_edges(outgoing_indices)
    bypass_edges = successor_edges._replace(
        sources=incoming_edges.sources[incoming_indices],
        costs=incoming_edges.costs[incoming_indices] + successor_edges.costs,
    )
    return _concatenate_edges(
        chain_edges.select_edges(~has_removed_target),
        bypass_edges,
        outgoing_edges.select_edges(is_retained[outgoing_edges.sources]),
    ), is_retained


def expand_states(phone_graph: PhoneGraph, topology: Topology) -> StateGraph:
    phone_count = len(topology.phones)
    sources, targets, symbols = (field.astype(np.int64) for field in phone_graph[:3])
    use_left_context = topology.columns.shape[2] > 1

    def convert_to_left_contexts(symbols: np.ndarray) -> np.ndarray:
        return np.where(
            use_left_context & (symbols & CONTEXT_BOUNDARY_FLAG == 0),
            symbols >> FLAG_BIT_COUNT,
            SILENCE_INDEX,
        )

    def add_silence_contexts(
        states: np.ndarray, contexts: np.ndarray, boundary_states: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        return _deduplicate_pairs(
            np.append(states, boundary_states),
            np.append(contexts, np.full(boundary_states.size, SILENCE_INDEX)),
        )

    left_states, left_contexts = add_silence_contexts(
        targets, convert_to_left_contexts(symbols), phone_graph.start_states
    )
    right_states, right_contexts = add_silence_contexts(
        sources, symbols >> FLAG_BIT_COUNT, np.flatnonzero(phone_graph.final_costs < np.inf)
    )

    # A biphone is an arc with one left context. Biphones with the same symbol, left context and target form a
    # prefix group. A row is a prefix group with one right context.
    biphone_arcs, biphone_left_contexts = _find_matching_indices(left_states, sources)
    biphone_left_contexts = left_contexts[biphone_left_contexts]
    group_biphones, biphone_groups = _index_unique_keys(
        (targets[biphone_arcs] << 16 | symbols[biphone_arcs]) * phone_count + biphone_left_contexts
    )
    row_groups, row_right_contexts = _find_matching_indices(
        right_states, targets[biphone_arcs[group_biphones]]
    )
    row_arcs, row_right_contexts = (
        biphone_arcs[group_biphones][row_groups],
        right_contexts[row_right_contexts],
    )
    row_symbols = symbols[row_arcs]
    effective_right_contexts = np.where(
        row_symbols & CONTEXT_BOUNDARY_FLAG, SILENCE_INDEX, row_right_contexts
    )
    row_columns = topology.get_state_columns(
        row_symbols, biphone_left_contexts[group_biphones][row_groups], effective_right_contexts
    )

    row_target_keys = (
        targets[row_arcs] * phone_count + convert_to_left_contexts(row_symbols)
    ) * phone_count + row_right_contexts
    nonemitting_rows, row_target_nodes = _index_unique_keys(row_target_keys)
    start_nodes = len(nonemitting_rows) + np.arange(len(phone_graph.start_states))
    nonemitting_count = len(nonemitting_rows) + len(start_nodes)
    chains = _build_state_chains(
        topology,
        row_groups,
        row_symbols,
        row_columns,
        row_right_contexts,
        row_target_nodes,
        nonemitting_count,
    )

    # Edges out of nonemitting nodes. Each grammar has its own start node, for biphones that follow silence.
    nonemitting_keys = row_target_keys[nonemitting_rows]
    biphone_keys = (sources[biphone_arcs] * phone_count + biphone_left_contexts) * phone_count + (
        symbols[biphone_arcs] >> FLAG_BIT_COUNT
    )
    biphone_source_nodes = np.searchsorted(nonemitting_keys, biphone_keys).clip(max=len(nonemitting_keys) - 1)
    reachable_biphones = np.flatnonzero(nonemitting_keys[biphone_source_nodes] == biphone_keys)
    start_node_by_state = np.full(len(phone_graph.final_costs), -1)
    start_node_by_state[phone_graph.start_states] = start_nodes[:, None]
    initial_biphones = np.flatnonzero(
        (start_node_by_state[sources[biphone_arcs]] >= 0) & (biphone_left_contexts == SILENCE_INDEX)
    )
    outgoing_biphones = np.append(reachable_biphones, initial_biphones)
    source_nodes = np.append(
        biphone_source_nodes[reachable_biphones], start_node_by_state[sources[biphone_arcs[initial_biphones]]]
    )
    entry_groups, entry_nodes = _deduplicate_pairs(row_groups, chains.entry_nodes)
    outgoing_indices, entry_indices = _find_matching_indices(entry_groups, biphone_groups[outgoing_biphones])
    arc_indices = biphone_arcs[outgoing_biphones[outgoing_indices]]
    outgoing_edges = _Edges(
        source_nodes[outgoing_indices],
        entry_nodes[entry_indices],
        phone_graph.labels[arc_indices],
        phone_graph.costs[arc_indices],
    )

    columns = np.append(np.full(nonemitting_count, NONEMITTING_COLUMN), chains.columns)
    nonemitting_final_costs = np.full(len(columns), np.inf, np.float32)
    nonemitting_final_costs[: len(nonemitting_rows)] = np.where(
        row_right_contexts[nonemitting_rows] == SILENCE_INDEX,
        phone_graph.final_costs[targets[row_arcs[nonemitting_rows]]],
        np.inf,
    )
    final_costs = np.full(len(columns), np.inf, np.float32)
    np.minimum.at(
        final_costs, chains.edges.sources, chains.edges.costs + nonemitting_final_costs[chains.edges.targets]
    )

    edges, is_retained = _bypass_nonemitting_nodes(chains.edges, outgoing_edges, nonemitting_count)
    emitting_nodes = np.arange(nonemitting_count, len(columns))
    edges = _concatenate_edges(
        _create_unlabeled_edges(emitting_nodes, emitting_nodes, topology.self_loop_costs[chains.columns]),
        edges,
    )
    nodes = np.append(np.full(nonemitting_count, NO_SYMBOL, NODE_DTYPE), chains.nodes)

    # Sort the nodes by row, for memory locality during the search.
    node_rows = np.concatenate(
        [nonemitting_rows, np.zeros(len(start_nodes), np.int64), chains.node_row_indices]
    )
    node_order = np.append(np.flatnonzero(is_retained), emitting_nodes)
    node_order = node_order[np.argsort(node_rows[node_order], kind="stable")]
    new_node_ids = np.zeros(len(columns), np.uint32)
    new_node_ids[node_order] = np.arange(len(node_order))
    edges = edges.select_edges(np.argsort(new_node_ids[edges.sources], kind="stable"))
    packed_arcs = np.empty(len(edges.sources), ARC_DTYPE)
    packed_arcs["target"], packed_arcs["column"] = new_node_ids[edges.targets], columns[edges.targets]
    packed_arcs["label"], packed_arcs["cost"] = edges.labels, edges.costs
    offsets = _compute_group_offsets(new_node_ids[edges.sources], len(node_order)).astype(np.uint32)
    return StateGraph(
        offsets, packed_arcs, final_costs[node_order], nodes[node_order], new_node_ids[start_nodes]
    )
