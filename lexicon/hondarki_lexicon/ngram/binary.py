"""The binary format of the bundled language model, optimized for size and load time.

An n-gram is stored as the row of its suffix, which also determines its last word. Costs are quantized.
"""

from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hondarki_common.errors import HondarkiError
from hondarki_common.files import StrPath, get_bundled_path, write_atomically
from hondarki_common.format_versions import FORMAT_VERSIONS
from hondarki_lexicon.ngram.model import NgramModel
from hondarki_lexicon.ngram.tables import (
    ClassBackoff,
    FloatArray,
    IntArray,
    NgramTable,
    NgramTables,
    create_unigram_table,
)

FORMAT_VERSION = FORMAT_VERSIONS["language-model"]
COST_QUANTIZATION_STEP = 1 / 32


@cache
def load_bundled_language_model() -> NgramModel:
    """Load the standard Basque model, whose tokens are stems and endings."""
    return read_binary_model(get_bundled_path("lm", "stems-endings.npz")).build_automaton()


def write_binary_model(ngrams: NgramTables, path: StrPath) -> None:
    arrays: dict[str, Any] = {
        "format": FORMAT_VERSION,
        "order": len(ngrams.tables),
        "vocabulary": np.frombuffer("\n".join(ngrams.vocabulary).encode(), np.uint8),
    }
    for order, table in enumerate(ngrams.tables, 1):
        arrays[f"costs{order}"] = _split_byte_planes(_quantize_costs(table.costs))
        if order < len(ngrams.tables):
            arrays[f"backoffs{order}"] = _split_byte_planes(_quantize_costs(table.backoff_costs))
        if order > 1:
            lower_table = ngrams.tables[order - 2]
            arrays[f"children{order}"] = _split_byte_planes(
                np.bincount(table.prefix_rows, minlength=len(lower_table.word_ids))
            )
            arrays[f"ranks{order}"] = _split_byte_planes(
                table.suffix_rows - _compute_suffix_offsets(ngrams.tables, order)[table.prefix_rows]
            )
    if ngrams.class_backoff:
        arrays |= {
            f"joins_{field_name}": array for field_name, array in ngrams.class_backoff._asdict().items()
        }
        arrays["joins_costs"] = ngrams.class_backoff.costs.astype(np.float16)
        arrays["joins_classes"] = ngrams.class_backoff.classes.astype(np.uint16)
    with write_atomically(path) as temporary_path, temporary_path.open("wb") as stream:
        np.savez_compressed(stream, **arrays)


def read_binary_model(path: StrPath) -> NgramTables:
    with np.load(path, allow_pickle=False) as archive:
        if archive["format"] != FORMAT_VERSION:
            raise HondarkiError("a later release wrote this language model. Upgrade Hondarki.", path)
        tables: list[NgramTable] = []
        for order in range(1, archive["order"] + 1):
            costs = _dequantize_costs(archive[f"costs{order}"])
            backoff_key = f"backoffs{order}"
            backoff_costs = (
                _dequantize_costs(archive[backoff_key]) if backoff_key in archive else np.zeros_like(costs)
            )
            if order == 1:
                tables.append(create_unigram_table(costs, backoff_costs))
                continue
            child_counts = _merge_byte_planes(archive[f"children{order}"])
            prefix_rows = np.repeat(np.arange(len(child_counts)), child_counts)
            suffix_offsets = _compute_suffix_offsets(tables, order)[prefix_rows]
            suffix_rows = suffix_offsets + _merge_byte_planes(archive[f"ranks{order}"])
            tables.append(
                NgramTable(prefix_rows, suffix_rows, tables[-1].word_ids[suffix_rows], costs, backoff_costs)
            )
        class_backoff = (
            ClassBackoff(*(archive[f"joins_{field_name}"] for field_name in ClassBackoff._fields))
            if "joins_costs" in archive
            else None
        )
        return NgramTables(archive["vocabulary"].tobytes().decode().split("\n"), tables, class_backoff)


def _compute_suffix_offsets(tables: list[NgramTable], order: int) -> IntArray:
    """Return, for each prefix row, the lowest possible suffix row of the n-grams that extend it."""
    lower_table = tables[order - 2]
    child_counts = np.bincount(
        lower_table.prefix_rows, minlength=len(tables[order - 3].word_ids) if order > 2 else 1
    )
    return (np.cumsum(child_counts) - child_counts)[lower_table.suffix_rows]


def _quantize_costs(costs: FloatArray) -> IntArray:
    """Return `costs` in units of COST_QUANTIZATION_STEP, zigzag-encoded (sign in the lowest bit)."""
    quantized_costs = np.rint(costs / COST_QUANTIZATION_STEP).astype(np.int32)
    return (quantized_costs << 1) ^ (quantized_costs >> 31)


def _dequantize_costs(byte_planes: NDArray[np.uint8]) -> FloatArray:
    zigzag_values = _merge_byte_planes(byte_planes)
    return ((zigzag_values >> 1) ^ -(zigzag_values & 1)).astype(np.float32) * np.float32(
        COST_QUANTIZATION_STEP
    )


def _split_byte_planes(numbers: IntArray) -> NDArray[np.uint8]:
    """Return one row per byte position, least significant first, which compresses far better."""
    byte_count = max(1, (int(numbers.max(initial=0)).bit_length() + 7) // 8)
    return np.stack([(numbers >> 8 * byte_index).astype(np.uint8) for byte_index in range(byte_count)])


def _merge_byte_planes(byte_planes: NDArray[np.uint8]) -> IntArray:
    numbers = byte_planes[0].astype(np.int32)
    for byte_index in range(1, len(byte_planes)):
        numbers |= byte_planes[byte_index].astype(np.int32) << 8 * byte_index
    return numbers
