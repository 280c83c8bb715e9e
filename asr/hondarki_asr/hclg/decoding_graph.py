"""The compiled HCLG decoding graph, its configuration and its output tokens."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from hondarki_asr.decoder.nbest import LabelTable
from hondarki_asr.fst.context_expansion import StateGraph


@dataclass(frozen=True)
class GraphConfig:
    """The vocabulary, language model and pronunciations of a decoding graph.

    Without `word_list_path` and `lm_path`, the grammar is a word loop over the dictionary, or else the
    bundled n-gram.
    """

    word_list_path: Path | None = None
    lm_path: Path | None = None
    dictionary_path: Path | None = None
    model_dictionary_path: Path | None = None
    area: str = "western"
    town: str | None = None
    rules_path: Path | None = None
    extra_words_path: Path | None = None
    use_boundary_context: bool = True


class OutputToken(NamedTuple):
    """One token of a decoded path."""

    word: str
    spelling: str
    phones: Sequence[str]
    rules: Sequence[str]


class DecodingGraph(NamedTuple):
    state_graph: StateGraph
    label_table: LabelTable
    label_text: np.ndarray
    """Each label's tokens as JSON bytes, parsed only for the labels that are decoded."""
    label_offsets: np.ndarray
    is_word_start: np.ndarray
    is_unknown: np.ndarray
    """True for the labels that begin an out-of-vocabulary word."""
    is_dialect: np.ndarray
    areas: np.ndarray
    area_odds: np.ndarray
    """[label, area]: the variant's probability in the area, divided by its probability over all areas."""
    warnings: np.ndarray
    """The compiler's warnings, logged again whenever the graph is loaded from the cache."""
    cache_key: str = ""
    """A hash of all the inputs that the graph was compiled from."""

    def get_output_tokens(self, label: int) -> list[OutputToken]:
        json_bytes = self.label_text[self.label_offsets[label] : self.label_offsets[label + 1]]
        return [OutputToken(*token_fields) for token_fields in json.loads(json_bytes.tobytes())]
