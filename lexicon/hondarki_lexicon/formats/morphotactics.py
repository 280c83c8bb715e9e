"""Stem-ending concatenation constraints, for formats whose entries cannot store them.

Those formats identify an entry only by a label, so a token gets one label per (`follows`, `leaves`) pair.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from hondarki_common.tables import format_table, read_table
from hondarki_lexicon.entries import Lexicon, Variant

JOINS_FILENAME = "joins.tsv"


class GrammarEntry(NamedTuple):
    label: str
    word: str
    follows: str
    leaves: str


def make_word_label(word: str) -> str:
    return "_".join(word.split())


def is_subword_lexicon(lexicon: Lexicon) -> bool:
    return any(variant.follows or variant.leaves for variants in lexicon.values() for variant in variants)


def get_joins_path(dictionary_path: Path) -> Path:
    return (
        dictionary_path / JOINS_FILENAME
        if dictionary_path.is_dir()
        else Path(f"{dictionary_path}.{JOINS_FILENAME}")
    )


def format_joins(entries: Iterable[GrammarEntry]) -> Iterator[str]:
    return format_table(GrammarEntry._fields, entries)


def read_joins(path: Path, variants: Iterable[Variant]) -> Iterator[Variant]:
    """Yield `variants` with each label replaced by its token and boundary classes read from `path`."""
    row_by_label = {row["label"]: row for _, row in read_table(path, GrammarEntry._fields)}
    for variant in variants:
        row = row_by_label.get(variant.word)
        yield (
            variant._replace(word=row["word"], follows=row["follows"], leaves=row["leaves"])
            if row
            else variant
        )


def format_fst(entries: list[GrammarEntry]) -> Iterator[str]:
    """Yield an OpenFst text transducer from labels to tokens.

    State 0 is the word boundary, so the transducer accepts any number of words.
    """
    state_by_class = {"": 0}
    for entry in sorted(entries, key=lambda entry: bool(entry.follows)):
        source_state, target_state = (
            state_by_class.setdefault(class_name, len(state_by_class))
            for class_name in (entry.follows, entry.leaves)
        )
        yield f"{source_state} {target_state} {entry.label} {make_word_label(entry.word)}\n"
    yield "0\n"


def format_slf(entries: list[GrammarEntry]) -> Iterator[str]:
    """Yield an HTK word network that accepts a single word.

    Each boundary class is a null node; the word boundary is the initial and the final node.
    """
    entries = _trim_dead_entries(entries)
    node_by_class = {
        class_name: node
        for node, class_name in enumerate(sorted({entry.leaves for entry in entries} - {""}), 1)
    }
    first_word_node, final_node = len(node_by_class) + 1, len(node_by_class) + len(entries) + 1
    yield f"VERSION=1.0\nN={final_node + 1} L={2 * len(entries)}\n"
    yield from (f"I={node} W=!NULL\n" for node in range(first_word_node))
    yield from (
        f"I={node} W={escape_htk_string(entry.label)}\n"
        for node, entry in enumerate(entries, first_word_node)
    )
    yield f"I={final_node} W=!NULL\n"
    for index, entry in enumerate(entries):
        yield f"J={2 * index} S={node_by_class.get(entry.follows, 0)} E={first_word_node + index}\n"
        target_node = node_by_class.get(entry.leaves, final_node)
        yield f"J={2 * index + 1} S={first_word_node + index} E={target_node}\n"


def format_fsg(entries: list[GrammarEntry]) -> Iterator[str]:
    """Yield a Sphinx finite-state grammar for one word. JSGF would parse an ending's + as an operator."""
    entries = _trim_dead_entries(entries)
    state_by_class = {
        class_name: state
        for state, class_name in enumerate(sorted({entry.leaves for entry in entries} - {""}), 2)
    }
    out_degrees = Counter(entry.follows for entry in entries)
    yield f"FSG_BEGIN words\nNUM_STATES {len(state_by_class) + 2}\nSTART_STATE 0\nFINAL_STATE 1\n"
    for label, _, follows, leaves in entries:
        source_state, target_state = state_by_class.get(follows, 0), state_by_class.get(leaves, 1)
        yield f"TRANSITION {source_state} {target_state} {1 / out_degrees[follows]:.6g} {label}\n"
    yield "FSG_END\n"


def escape_htk_string(word: str) -> str:
    """Escape backslashes and a leading quote, which HTK parses as the start of a quoted string."""
    word = word.replace("\\", "\\\\")
    return "\\" + word if word[0] in "'\"" else word


def _trim_dead_entries(entries: list[GrammarEntry]) -> list[GrammarEntry]:
    """Return the entries on a complete word's path: HTK and Sphinx reject a grammar with dead states."""
    while True:
        entered_classes = {"", *(entry.leaves for entry in entries)}
        exited_classes = {"", *(entry.follows for entry in entries)}
        connected_entries = [
            entry for entry in entries if entry.follows in entered_classes and entry.leaves in exited_classes
        ]
        if len(connected_entries) == len(entries):
            return connected_entries
        entries = connected_entries
