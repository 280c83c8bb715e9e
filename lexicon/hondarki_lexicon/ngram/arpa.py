"""ARPA reader and writer, vectorized over blocks of n-grams."""

import math
import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hondarki_common.errors import HondarkiError
from hondarki_common.files import StrPath, read_text
from hondarki_lexicon.ngram.model import BOS_TOKEN, EOS_TOKEN, ZERO_PROBABILITY_COST, NgramModel
from hondarki_lexicon.ngram.tables import (
    MAX_ORDER,
    FloatArray,
    IntArray,
    NgramTable,
    NgramTables,
    create_unigram_table,
    encode_ngram_keys,
    find_rows,
)

_LN10 = math.log(10)
_BLOCK_BYTES = 1 << 20
_BLOCK_ROWS = 20_000
_SECTION_MARKER_PATTERN = re.compile(
    rb"\\(?:data\\|end\\|([0-9]{1,4})-grams:)[ \t]*$", re.MULTILINE | re.IGNORECASE
)
_NGRAM_COUNT_PATTERN = re.compile(
    rb"^[ \t]*ngram[ \t]+([0-9]{1,4})[ \t]*=[ \t]*([0-9]{1,12})[ \t]*$", re.MULTILINE
)
_IS_SPACE = np.isin(np.arange(256), list(b" \t\n\r\v\f"))


class _ArpaRows(NamedTuple):
    word_ids: IntArray
    """[n-gram, position]"""
    costs: FloatArray
    backoff_costs: FloatArray
    line_numbers: IntArray


def read_arpa(path: StrPath) -> NgramModel:
    return read_ngrams(path).build_automaton()


def read_ngrams(path: StrPath) -> NgramTables:
    text = read_text(path).encode()
    word_to_id: dict[bytes, int] = {}
    rows_by_order = []
    for order, (start_offset, end_offset, declared_count) in enumerate(_find_sections(text, path), 1):
        line_number = text.count(b"\n", 0, start_offset) + 1
        blocks: list[_ArpaRows] = []
        while start_offset < end_offset or not blocks:
            block_end = text.find(b"\n", start_offset + _BLOCK_BYTES, end_offset) + 1 or end_offset
            blocks.append(_parse_block(text[start_offset:block_end], order, word_to_id, path, line_number))
            line_number, start_offset = line_number + text.count(b"\n", start_offset, block_end), block_end
        rows_by_order.append(_concatenate_blocks(blocks))
        if (actual_count := len(rows_by_order[-1].costs)) != declared_count:
            message = f"the header declares {declared_count} {order}-grams, but there are {actual_count}."
            raise HondarkiError(f"{message} Correct the count, or copy the file again.", path, line_number)
    vocabulary = [word.decode() for word in word_to_id]
    for marker in (BOS_TOKEN, EOS_TOKEN):
        if marker not in vocabulary:
            raise HondarkiError(
                f"the 1-grams lack {marker}. Build the model with sentence boundary markers.", path
            )
    while not len(rows_by_order[-1].costs):
        rows_by_order.pop()
    return NgramTables(vocabulary, _build_tables(rows_by_order, vocabulary, path))


def _concatenate_blocks(blocks: list[_ArpaRows]) -> _ArpaRows:
    return _ArpaRows._make(map(np.concatenate, zip(*blocks, strict=True)))


def _find_sections(text: bytes, path: StrPath) -> list[tuple[int, int, int]]:
    """Return (start offset, end offset, n-gram count declared in the header) for each order."""
    markers = [
        match for match in _SECTION_MARKER_PATTERN.finditer(text) if _is_line_start(text, match.start())
    ]
    data_index = max(
        (index for index, marker in enumerate(markers) if marker[0].lower().startswith(b"\\data")),
        default=None,
    )
    if data_index is None:
        raise HondarkiError("there is no \\data\\ line, so this is no ARPA model. Make one with `lm`.", path)
    end_index = next((index for index in range(data_index + 1, len(markers)) if not markers[index][1]), None)
    if end_index is None:
        raise HondarkiError("there is no \\end\\ line, so the file is truncated. Copy it again.", path)
    header = text[markers[data_index].end() : markers[data_index + 1].start()]
    declared_counts = {int(order): int(count) for order, count in _NGRAM_COUNT_PATTERN.findall(header)}
    span_by_order = {
        int(markers[index][1]): (markers[index].end(), markers[index + 1].start())
        for index in range(data_index + 1, end_index)
    }
    max_order = max([1, *declared_counts, *span_by_order])
    if max_order > MAX_ORDER or 0 in span_by_order or len(span_by_order) != end_index - data_index - 1:
        raise HondarkiError(f"a model has one section for each order, from 1 to at most {MAX_ORDER}.", path)
    return [
        (*span_by_order.get(order, (0, 0)), declared_counts.get(order, 0))
        for order in range(1, max_order + 1)
    ]


def _is_line_start(text: bytes, position: int) -> bool:
    return not text[text.rfind(b"\n", 0, position) + 1 : position].strip()


def _parse_block(
    block: bytes, order: int, word_to_id: dict[bytes, int], path: StrPath, first_line_number: int
) -> _ArpaRows:
    byte_values = np.frombuffer(b" " + block + b"\n", np.uint8)
    is_space = _IS_SPACE[byte_values]
    field_ends = np.searchsorted(
        np.flatnonzero(is_space[:-1] & ~is_space[1:]), np.flatnonzero(byte_values == ord("\n"))
    )
    field_counts = np.diff(field_ends, prepend=0)
    nonempty_lines = np.flatnonzero(field_counts)
    field_starts = (field_ends - field_counts)[nonempty_lines]
    field_counts = field_counts[nonempty_lines]
    line_numbers = first_line_number + nonempty_lines
    fields = np.array(block.split(), dtype=object)

    def create_row_error(row: int, message: str) -> HondarkiError:
        row_text = b" ".join(fields[field_starts[row] :][: field_counts[row]]).decode()[:80]
        return HondarkiError(f"'{row_text}' {message}", path, int(line_numbers[row]))

    def parse_costs(rows: IntArray, column: int) -> FloatArray:
        cells = fields[field_starts[rows] + column]
        try:
            log_values = cells.astype(np.float64)
        except ValueError:
            log_values = np.array([_parse_float(cell) for cell in cells])
        for row in rows[~(log_values <= (1e-3 if column == 0 else 99))][:1]:
            raise create_row_error(row, f"has no logarithm in field {column + 1}. Write one like -2.5.")
        return np.minimum(np.maximum(log_values, -99) * -_LN10, ZERO_PROBABILITY_COST).astype(np.float32)

    for row in np.flatnonzero((field_counts <= order) | (field_counts > order + 2))[:1]:
        raise create_row_error(
            row, f"is not a {order}-gram. Give a log probability, the words and an optional back-off weight."
        )
    costs = parse_costs(np.arange(len(field_starts)), 0)
    backoff_costs = np.zeros(len(field_starts), np.float32)
    backoff_costs[field_counts > order + 1] = parse_costs(np.flatnonzero(field_counts > order + 1), order + 1)
    words = fields[(field_starts[:, None] + np.arange(1, order + 1)).ravel()].tolist()
    if order == 1:
        for row, word in enumerate(words):
            if word in word_to_id:
                raise create_row_error(row, "repeats a word. Keep one of the two lines.")
            word_to_id[word] = len(word_to_id)
    try:
        word_ids = np.fromiter(map(word_to_id.__getitem__, words), np.int32, len(words))
    except KeyError as error:
        unknown_word = error.args[0]
        raise create_row_error(
            words.index(unknown_word) // order, f"has '{unknown_word.decode()[:60]}'. Add it to the 1-grams."
        ) from None
    return _ArpaRows(word_ids.reshape(-1, order), costs, backoff_costs, line_numbers)


def _parse_float(cell: bytes) -> float:
    try:
        return float(cell)
    except ValueError:
        return math.nan


def _build_tables(rows_by_order: list[_ArpaRows], vocabulary: list[str], path: StrPath) -> list[NgramTable]:
    """Sort the n-grams into one table per order, restoring pruned prefixes and suffixes at back-off cost."""
    tables = [create_unigram_table(rows_by_order[0].costs, rows_by_order[0].backoff_costs)]
    while (table_count := len(tables)) < len(rows_by_order):
        word_ids, costs, backoff_costs, line_numbers = rows_by_order[table_count]
        prefix_rows, last_word_ids = _find_ngram_rows(tables, word_ids[:, :-1]), word_ids[:, -1]
        suffix_rows = (
            find_rows(tables[-1], tables[-1].suffix_rows[prefix_rows], last_word_ids)
            if len(tables[-1].word_ids)
            else prefix_rows
        )
        if (is_incomplete := (prefix_rows < 0) | (suffix_rows < 0)).any():
            missing_ngrams = np.unique(
                np.concatenate([word_ids[is_incomplete, :-1], word_ids[is_incomplete, 1:]]), axis=0
            )
            missing_ngrams = missing_ngrams[_find_ngram_rows(tables, missing_ngrams) < 0]
            zeros = np.zeros(len(missing_ngrams), np.float32)
            restored_rows = _ArpaRows(missing_ngrams, zeros + np.nan, zeros, zeros.astype(int))
            rows_by_order[table_count - 1] = _concatenate_blocks(
                [rows_by_order[table_count - 1], restored_rows]
            )
            tables.pop()
            continue
        keys = encode_ngram_keys(prefix_rows, last_word_ids)
        sort_indices = np.argsort(keys, kind="stable")
        for row in sort_indices[1:][np.diff(keys[sort_indices]) == 0][:1]:
            ngram_text = " ".join(vocabulary[word_id] for word_id in word_ids[row])
            raise HondarkiError(
                f"'{ngram_text}' is listed twice. Keep one line.", path, int(line_numbers[row])
            )
        costs = np.where(
            np.isnan(costs), tables[-1].backoff_costs[prefix_rows] + tables[-1].costs[suffix_rows], costs
        )
        columns: tuple[np.ndarray, ...] = prefix_rows, suffix_rows, last_word_ids, costs, backoff_costs
        tables.append(NgramTable(*(column[sort_indices] for column in columns)))
    return tables


def _find_ngram_rows(tables: list[NgramTable], word_ids: IntArray) -> IntArray:
    rows = word_ids[:, 0]
    for position in range(1, word_ids.shape[1]):
        rows = find_rows(tables[position], rows, word_ids[:, position])
    return rows


def format_arpa(ngrams: NgramTables) -> Iterator[str]:
    """Yield the text of an ARPA file in chunks."""
    if ngrams.class_backoff:
        raise ValueError("ngrams.class_backoff must be None: ARPA cannot store a class-based back-off")
    tables, vocabulary = ngrams.tables, np.array(ngrams.vocabulary, dtype=object)
    words_with_space = vocabulary + " "
    yield "\\data\\\n"
    yield from (f"ngram {order}={len(table.word_ids)}\n" for order, table in enumerate(tables, 1))
    for order, table in enumerate(tables, 1):
        yield f"\n\\{order}-grams:\n"
        has_backoff = order < len(tables)
        final_words = vocabulary + ("\t" if has_backoff else "\n")
        number_lookups = [
            _format_log_probabilities(table.costs, "\t"),
            _format_log_probabilities(table.backoff_costs, "\n") if has_backoff else (),
        ]
        for start_row in range(0, len(table.word_ids), _BLOCK_ROWS):
            block = slice(start_row, start_row + _BLOCK_ROWS)
            columns = [final_words[table.word_ids[block]]]
            rows = table.prefix_rows[block]
            for lower_table in reversed(tables[: order - 1]):
                columns.insert(0, words_with_space[lower_table.word_ids[rows]])
                rows = lower_table.prefix_rows[rows]
            cost_columns, backoff_columns = (
                [texts[indices[block]] for texts, indices in lookups] for lookups in number_lookups
            )
            yield "".join(np.column_stack([*cost_columns, *columns, *backoff_columns]).ravel().tolist())
    yield "\n\\end\\\n"


def _format_log_probabilities(
    costs: FloatArray, terminator: str
) -> list[tuple[NDArray[np.object_], IntArray]]:
    """Format costs as log10 values in two parts, "-2.301" and "030"; return (strings, indices) for each part.

    A table lookup takes a fifth of the time of formatting the number.
    """
    millionths = np.rint(costs.astype(np.float64) * (1e6 / _LN10)).astype(np.int32)
    high_parts, low_parts = np.divmod(np.abs(millionths), 1000)
    high_parts = 2 * high_parts + (millionths > 0)
    used_high_parts = np.flatnonzero(np.bincount(high_parts, minlength=1))
    high_texts = np.empty(used_high_parts.max(initial=0) + 1, object)
    high_texts[used_high_parts] = [
        f"{'-' * (high_part % 2)}{high_part // 2 / 1000:.3f}" for high_part in used_high_parts.tolist()
    ]
    low_texts = np.array([f"{low_part:03}{terminator}" for low_part in range(1000)], object)
    return [(high_texts, high_parts), (low_texts, low_parts)]
