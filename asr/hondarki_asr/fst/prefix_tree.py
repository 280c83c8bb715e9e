"""Compiles a grammar over variants into an epsilon-free transducer from phones to variants.

The variants that leave a grammar state share a prefix tree, with weights pushed toward its root.
A variant's output label is on its first unshared phone, and identical suffixes after it are merged.
This constructs directly the result of determinizing and minimizing a lexicon transducer.
"""

import math
from array import array
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np

from hondarki_asr.fst.topology import PAUSE_SYMBOL

NO_LABEL = -1
PAUSE_SELF_LOOP_COST = 0.5


class GrammarArc(NamedTuple):
    """One variant, as an arc of a grammar."""

    symbols: tuple[int, ...]
    probability: float
    label: int
    target_state: int
    pause_probability: float
    """The probability that a pause follows."""


class Grammar(NamedTuple):
    """A weighted automaton over variants. State 0 is the start state."""

    arcs_by_state: Mapping[int, list[GrammarArc]]
    final_costs: Mapping[int, float]


class PhoneGraph(NamedTuple):
    """One or more transducers in a single set of arc arrays."""

    sources: np.ndarray
    targets: np.ndarray
    symbols: np.ndarray
    labels: np.ndarray
    costs: np.ndarray
    final_costs: np.ndarray
    start_states: np.ndarray
    """[transducer, 2]: the start states without and with an initial pause."""


class _PrefixTreeBuilder:
    def __init__(self) -> None:
        self.arcs = array("i")
        self.costs = array("f")
        self.state_count = 0
        self.final_costs: dict[int, float] = {}
        self.start_states: list[tuple[int, int]] = []
        self.grammar_states: dict[int, int] = {}
        self.pause_states: dict[int, int] = {}
        self.suffix_states: dict[tuple[tuple[int, ...], int, float], int] = {}

    def add_grammar(self, grammar: Grammar) -> None:
        self.grammar_states, self.pause_states, self.suffix_states = defaultdict(self.add_state), {}, {}
        self.start_states.append((self.grammar_states[0], self.get_pause_state(0)))
        for grammar_state, grammar_arcs in grammar.arcs_by_state.items():
            self.add_subtree(self.grammar_states[grammar_state], grammar_arcs, 0, 1.0)
        for grammar_state, cost in grammar.final_costs.items():
            self.final_costs[self.grammar_states[grammar_state]] = cost

    def add_state(self) -> int:
        self.state_count += 1
        return self.state_count - 1

    def add_arc(self, source: int, target: int, symbol: int, label: int, cost: float) -> None:
        self.arcs.extend((source, target, symbol, label))
        self.costs.append(cost)

    def get_pause_state(self, grammar_state: int) -> int:
        if grammar_state not in self.pause_states:
            state = self.pause_states[grammar_state] = self.add_state()
            self.add_arc(state, self.grammar_states[grammar_state], PAUSE_SYMBOL, NO_LABEL, 0.0)
            self.add_arc(state, state, PAUSE_SYMBOL, NO_LABEL, PAUSE_SELF_LOOP_COST)
        return self.pause_states[grammar_state]

    def add_subtree(
        self, state: int, grammar_arcs: list[GrammarArc], depth: int, prefix_probability: float
    ) -> None:
        """Add `grammar_arcs`, which share a prefix of `depth` phones weighted with `prefix_probability`."""
        arcs_by_symbol = defaultdict(list)
        for arc in grammar_arcs:
            if len(arc.symbols) == depth + 1:
                self.add_suffix(state, arc, depth, arc.label, math.log(prefix_probability / arc.probability))
            else:
                arcs_by_symbol[arc.symbols[depth]].append(arc)
        for symbol, branch_arcs in arcs_by_symbol.items():
            if len(branch_arcs) == 1:
                arc = branch_arcs[0]
                self.add_suffix(state, arc, depth, arc.label, math.log(prefix_probability / arc.probability))
            else:
                branch_probability = sum(arc.probability for arc in branch_arcs)
                child_state = self.add_state()
                self.add_arc(
                    state, child_state, symbol, NO_LABEL, math.log(prefix_probability / branch_probability)
                )
                self.add_subtree(child_state, branch_arcs, depth + 1, branch_probability)

    def add_suffix(self, state: int, grammar_arc: GrammarArc, depth: int, label: int, cost: float) -> None:
        """Add the phones of `grammar_arc` from `depth` on, merging into the longest existing suffix."""
        for position in range(depth, len(grammar_arc.symbols) - 1):
            suffix_key = (
                grammar_arc.symbols[position + 1 :],
                grammar_arc.target_state,
                grammar_arc.pause_probability,
            )
            is_existing_suffix = suffix_key in self.suffix_states
            next_state = (
                self.suffix_states[suffix_key]
                if is_existing_suffix
                else self.suffix_states.setdefault(suffix_key, self.add_state())
            )
            self.add_arc(state, next_state, grammar_arc.symbols[position], label, cost)
            if is_existing_suffix:
                return
            state, label, cost = next_state, NO_LABEL, 0.0
        last_symbol = grammar_arc.symbols[-1]
        self.add_arc(
            state,
            self.grammar_states[grammar_arc.target_state],
            last_symbol,
            label,
            cost - math.log1p(-grammar_arc.pause_probability),
        )
        if grammar_arc.pause_probability:
            self.add_arc(
                state,
                self.get_pause_state(grammar_arc.target_state),
                last_symbol,
                label,
                cost - math.log(grammar_arc.pause_probability),
            )


def build_prefix_trees(grammars: Iterable[Grammar]) -> PhoneGraph:
    builder = _PrefixTreeBuilder()
    for grammar in grammars:
        builder.add_grammar(grammar)
    final_costs = np.full(builder.state_count, np.inf, np.float32)
    final_costs[list(builder.final_costs)] = list(builder.final_costs.values())
    sources, targets, symbols, labels = np.array(builder.arcs, np.int32).reshape(-1, 4).T
    costs = np.array(builder.costs, np.float32)
    start_states = np.array(builder.start_states, np.int32).reshape(-1, 2)
    return PhoneGraph(sources, targets, symbols, labels, costs, final_costs, start_states)
