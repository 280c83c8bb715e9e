"""Hondarki's native dictionary format: a table with one row per variant and area."""

import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import lru_cache
from operator import itemgetter
from pathlib import Path

from hondarki_common.errors import HondarkiError
from hondarki_common.format_versions import FORMAT_VERSIONS
from hondarki_common.tables import format_cell, has_header, parse_cells, parse_number
from hondarki_lexicon.entries import Lexicon, Variant
from hondarki_lexicon.formats.morphotactics import is_subword_lexicon

FORMAT_VERSION = str(FORMAT_VERSIONS["dictionary"])
"""The version assumed for a table without a `format` column."""

_KEY_COLUMNS = ("word", "phones", "spelling", "follows", "leaves")
_VALUE_COLUMNS = ("area", "probability", "rules", "joint", "format")
_MAX_HEADER_SEARCH_CHARACTERS = 1 << 16
_CACHE_SIZE = 1 << 16


def is_table(text: str) -> bool:
    """Return whether `text` has a header row, even an invalid one that lacks the `phones` column."""
    column_names = ("phones", "phonemes", "pronunciation", "spelling", "probability")
    return any(
        has_header(text[:_MAX_HEADER_SEARCH_CHARACTERS], ["word", column_name])
        for column_name in column_names
    )


def has_probabilities(text: str) -> bool:
    return has_header(text[:_MAX_HEADER_SEARCH_CHARACTERS], ["word", "phones", "probability"])


def parse_probability(cell: str, path: Path, line: int) -> float:
    if not 0 <= (probability := parse_number(cell, "probability", path, line)) <= 1:
        raise HondarkiError(f"the probability {probability:g} is not from 0 to 1. Correct it.", path, line)
    return probability


@lru_cache(maxsize=_CACHE_SIZE)
def format_probability(probability: float) -> str:
    """Format as a nonzero fixed-point decimal: MFA parses other notations as phones, and Kaldi rejects 0."""
    return f"{max(probability, 1e-6):.6f}".rstrip("0") if probability < 0.9999995 else "1.0"


def parse_entries(text: str, path: Path) -> list[tuple[int, Variant]]:
    """Return each variant with the line number of its first row."""
    column_indices, rows = parse_cells(text, path, _KEY_COLUMNS[:2], _KEY_COLUMNS[2:] + _VALUE_COLUMNS)
    get_key_cells, get_value_cells = (
        itemgetter(*(column_indices.get(column_name, -1) for column_name in column_names))
        for column_names in (_KEY_COLUMNS, _VALUE_COLUMNS)
    )
    probability_by_cell = {} if "probability" in column_indices else {"": 1.0}
    records_by_key: dict[tuple[str, ...], tuple[int, str, str, dict[str, float]]] = {}
    for line_number, cells in rows:
        area, probability_cell, rules_cell, joint_cell, version = get_value_cells(cells)
        if version and version.removesuffix(".0") != FORMAT_VERSION:
            raise HondarkiError(
                f"this release cannot read format '{version}'. Upgrade Hondarki.", path, line_number
            )
        if probability_cell not in probability_by_cell:
            probability_by_cell[probability_cell] = parse_probability(probability_cell, path, line_number)
        if (key := get_key_cells(cells)) not in records_by_key:
            records_by_key[key] = line_number, rules_cell, joint_cell, {}
        records_by_key[key][3].setdefault(area, probability_by_cell[probability_cell])
    areas = sorted(set().union(*(record[3] for record in records_by_key.values())) - {""})
    entries = []
    for (word, phone_string, spelling, follows, leaves), (
        line_number,
        rules_cell,
        joint_cell,
        by_area,
    ) in records_by_key.items():
        phones = tuple(map(sys.intern, phone_string.split()))
        if not word or not (phones or follows):
            raise HondarkiError(f"'{word or phone_string}' needs both a word and phones.", path, line_number)
        joint_cell = joint_cell.removesuffix(".0")  # pandas writes a column with missing values as floats
        if joint_cell and not (
            joint_cell.isdecimal() and len(joint_cell) < 4 and int(joint_cell) <= len(phones)
        ):
            raise HondarkiError(
                f"the joint '{joint_cell}' is not a valid stem phone count. Correct it.", path, line_number
            )
        if (default_probability := by_area.pop("", None)) is not None:
            by_area = dict.fromkeys(areas, default_probability) | by_area
        probability = sum(by_area.values()) / len(areas) if areas else default_probability or 0.0
        dialect_spelling = "" if spelling == word else spelling
        rule_names = tuple(map(sys.intern, rules_cell.split()))
        boundary_index = int(joint_cell) if joint_cell else None
        variant = Variant(
            word, phones, probability, dialect_spelling, by_area, rule_names, boundary_index, follows, leaves
        )
        entries.append((line_number, variant))
    return entries


def format_entries(lexicon: Lexicon, format_phones: Callable[[Iterable[str]], str]) -> Iterator[str]:
    is_subword = is_subword_lexicon(lexicon)
    yield "word\tarea\tspelling\tphones\tprobability\trules\tjoint" + "\tfollows\tleaves" * is_subword + "\n"

    @lru_cache(maxsize=_CACHE_SIZE)
    def format_row_suffix(
        rules: tuple[str, ...], boundary_index: int | None, follows: str, leaves: str
    ) -> str:
        cells = " ".join(rules), boundary_index, *((follows, leaves) if is_subword else ())
        return "".join("\t" + format_cell(cell) for cell in cells) + "\n"

    # Most variants share their `by_area` object with others, so its row template is cached by id.
    template_by_id: dict[int, str] = {}
    for token, variants in lexicon.items():
        row_prefix = format_cell(token) + "\t"
        chunks: list[str] = []
        for _, phones, probability, spelling, by_area, rules, boundary_index, follows, leaves in variants:
            if not by_area:
                template = _build_row_template({"": probability})
            elif not (template := template_by_id.get(id(by_area), "")):
                template = template_by_id[id(by_area)] = _build_row_template(by_area)
            phone_string = format_phones(phones)
            if not phone_string[:1].isalpha() or '"' in phone_string:
                phone_string = format_cell(phone_string)
            middle_cells = (
                f"\t{format_cell(spelling)}\t{phone_string}\t"
                if spelling
                else f"\t{row_prefix}{phone_string}\t"
            )
            row_suffix = format_row_suffix(rules, boundary_index, follows, leaves)
            chunks += (
                row_prefix,
                template.replace("\1", middle_cells).replace("\0", row_suffix + row_prefix),
                row_suffix,
            )
        yield "".join(chunks)


def _build_row_template(area_probabilities: Mapping[str, float]) -> str:
    """Return a variant's rows as a template.

    \\1 marks the cells between area and probability; \\0 marks a row's suffix and the next row's prefix.
    """
    return "\0".join(
        [
            f"{format_cell(area)}\1{format_probability(probability)}"
            for area, probability in area_probabilities.items()
        ]
    )
