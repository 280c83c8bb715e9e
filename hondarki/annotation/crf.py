"""A linear-chain CRF: trained with CRFsuite, stored as arrays, and decoded in batches with NumPy.

CRFsuite model files are never loaded from a model directory, since its reader does not validate them.
"""

import tempfile
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate, chain, count, repeat
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hondarki_common.errors import HondarkiError

ScoreArray = NDArray[np.float32]
FORBIDDEN_SCORE = -1e4
_MIN_FEATURE_WEIGHT = 0.004
_MAX_VITERBI_BATCH_SENTENCES = 256
"""Viterbi memory per sentence is quadratic in the label count."""


class FeatureColumn(NamedTuple):
    """One feature template, with a key per token of a batch. Features are extracted once per distinct key."""

    keys: Sequence[Any]
    feature_extractor: Callable[[Any], Sequence[str]] | None = None
    """Maps a key to its features. If None, each key is a string and is its own single feature."""
    offsets: tuple[int, ...] = (0,)
    """The key's positions relative to the tokens that receive its features."""

    def extract_features(self) -> tuple[list[Sequence[str]], list[int]]:
        """Return the feature list of each distinct key, and each token's index into those lists."""
        key_to_index = {key: index for index, key in enumerate(dict.fromkeys(self.keys))}
        feature_lists = list(map(self.feature_extractor or _extract_identity_feature, key_to_index))
        return feature_lists, list(map(key_to_index.__getitem__, self.keys))


@dataclass
class LinearChainCrf:
    labels: list[str]
    transitions: ScoreArray
    feature_indices: dict[str, dict[str, int]]
    """For each column, each feature's 1-based row in `weights`. Row 0 is for unknown features."""
    weights: dict[str, ScoreArray]
    """For each column: features x offsets x labels."""

    def compute_emission_scores(
        self, columns: Mapping[str, FeatureColumn], sentence_lengths: Sequence[int]
    ) -> ScoreArray:
        emission_scores = np.zeros((sum(sentence_lengths), len(self.labels)), np.float32)
        sentence_indices = np.repeat(np.arange(len(sentence_lengths)), sentence_lengths)
        for column_name, column in columns.items():
            if column_name not in self.feature_indices or self.weights[column_name].shape[1] != len(
                column.offsets
            ):
                raise HondarkiError(
                    f"the annotation model lacks the features '{column_name}'. Train it again."
                )
            feature_indices, weights = self.feature_indices[column_name], self.weights[column_name]
            if column.feature_extractor is None and column.offsets == (0,):
                emission_scores += weights[:, 0].take(
                    np.fromiter(map(feature_indices.get, column.keys, repeat(0)), np.intp), axis=0
                )
                continue
            feature_lists, key_indices = column.extract_features()
            key_scores = _sum_feature_weights(weights, feature_indices, feature_lists)
            key_index_array = np.array(key_indices, np.intp)
            for offset_index, offset in enumerate(column.offsets):
                start, end = max(-offset, 0), len(emission_scores) - max(offset, 0)
                if start < end:
                    target_slice, source_slice = slice(start, end), slice(start + offset, end + offset)
                    same_sentence_mask = sentence_indices[target_slice] == sentence_indices[source_slice]
                    emission_scores[target_slice] += (
                        key_scores[:, offset_index].take(key_index_array[source_slice], axis=0)
                        * same_sentence_mask[:, None]
                    )
        return emission_scores

    def decode_labels(self, emission_scores: ScoreArray, sentence_lengths: Sequence[int]) -> list[str]:
        """Return the Viterbi labels. Sentences are sorted by decreasing length and decoded in lockstep."""
        length_array = np.asarray(sentence_lengths)
        sort_order = np.argsort(-length_array, kind="stable")
        sentence_starts = (np.cumsum(length_array) - length_array)[sort_order]
        active_counts = np.searchsorted(
            -length_array[sort_order], -np.arange(length_array.max() + 1)
        ).tolist()
        viterbi_scores = emission_scores.copy()
        for position, continuing_count in enumerate(active_counts[1:-1], 1):
            for batch_start in range(0, continuing_count, _MAX_VITERBI_BATCH_SENTENCES):
                token_indices = (
                    sentence_starts[
                        batch_start : min(batch_start + _MAX_VITERBI_BATCH_SENTENCES, continuing_count)
                    ]
                    + position
                )
                previous_scores = viterbi_scores[token_indices - 1]
                previous_scores -= previous_scores.max(axis=1, keepdims=True)
                viterbi_scores[token_indices] += (
                    previous_scores.T[:, :, None] + self.transitions[:, None]
                ).max(axis=0)
        label_indices = np.zeros(len(emission_scores), np.intp)
        for position in range(len(active_counts) - 2, -1, -1):
            token_indices, continuing_count = (
                sentence_starts[: active_counts[position]] + position,
                active_counts[position + 1],
            )
            path_scores = viterbi_scores[token_indices]
            path_scores[:continuing_count] += self.transitions.T[
                label_indices[token_indices[:continuing_count] + 1]
            ]
            label_indices[token_indices] = path_scores.argmax(axis=1)
        return [self.labels[index] for index in label_indices.tolist()]

    def to_dict(self) -> dict[str, Any]:
        return {
            "labels": self.labels,
            "transitions": self.transitions,
            "features": {
                column_name: list(feature_indices)
                for column_name, feature_indices in self.feature_indices.items()
            },
            "weights": {
                column_name: weights.astype(np.float16) for column_name, weights in self.weights.items()
            },
        }

    @classmethod
    def from_dict(cls, serialized: Mapping[str, Any]) -> LinearChainCrf:
        return cls(
            serialized["labels"],
            serialized["transitions"],
            {
                column_name: _build_feature_index(features)
                for column_name, features in serialized["features"].items()
            },
            {
                column_name: weights.astype(np.float32)
                for column_name, weights in serialized["weights"].items()
            },
        )


def _extract_identity_feature(key: str) -> Sequence[str]:
    return (key,)


def _build_feature_index(features: Iterable[str]) -> dict[str, int]:
    return dict(zip(features, count(1)))


def _sum_feature_weights(
    weights: ScoreArray, feature_indices: Mapping[str, int], feature_lists: Sequence[Sequence[str]]
) -> ScoreArray:
    feature_counts = np.fromiter(map(len, feature_lists), np.intp, len(feature_lists))
    padded_indices = np.zeros((len(feature_lists), feature_counts.max()), np.intp)
    flat_indices = map(feature_indices.get, chain.from_iterable(feature_lists), repeat(0))
    padded_indices[np.arange(padded_indices.shape[1]) < feature_counts[:, None]] = np.fromiter(
        flat_indices, np.intp, feature_counts.sum()
    )
    weight_sums = np.zeros((len(feature_lists), *weights.shape[1:]), np.float32)
    for row_indices in padded_indices.T:
        weight_sums += weights.take(row_indices, axis=0)
    return weight_sums


def _check_disk_space(model_path: Path) -> None:
    """Raise an error unless there is space for the model's dump, which is under twice the model's size.

    CRFsuite ignores write errors on a full disk, and would crash on the truncated model.
    """
    padding_path = model_path.with_name("padding")
    try:
        padding_path.write_bytes(bytes(2 * model_path.stat().st_size + 4096))
    except OSError as error:
        message = (
            f"training cannot write to this directory ({error.strerror}). Free some space, or set TMPDIR."
        )
        raise HondarkiError(message, tempfile.gettempdir()) from None
    padding_path.unlink()


def train_crf(
    columns: Mapping[str, FeatureColumn],
    sentence_lengths: Sequence[int],
    labels: Sequence[str],
    **settings: Any,
) -> LinearChainCrf:
    """Train a CRF. `settings` holds `algorithm` and CRFsuite's training parameters."""
    import pycrfsuite

    # CRFsuite's dump format has no escaping, so features and labels are encoded as integers.
    feature_ids: dict[tuple[str, int, str], str] = {}
    token_features: list[list[str]] = [[] for _ in labels]
    sentence_indices = np.repeat(np.arange(len(sentence_lengths)), sentence_lengths).tolist()
    for column_name, column in columns.items():
        feature_lists, key_indices = column.extract_features()
        for offset_index, offset in enumerate(column.offsets):
            encoded_features = [
                [
                    feature_ids.setdefault((column_name, offset_index, feature), str(len(feature_ids)))
                    for feature in features
                ]
                for features in feature_lists
            ]
            for source_index in range(max(offset, 0), len(labels) + min(offset, 0)):
                if sentence_indices[source_index] == sentence_indices[source_index - offset]:
                    token_features[source_index - offset] += encoded_features[key_indices[source_index]]
    label_names = sorted(set(labels))
    encoded_labels = [str(label_names.index(label)) for label in labels]
    trainer = pycrfsuite.Trainer(settings.pop("algorithm"), verbose=False)
    trainer.set_params({"feature.possible_transitions": True, **settings})
    for end, sentence_length in zip(accumulate(sentence_lengths), sentence_lengths, strict=True):
        trainer.append(
            token_features[end - sentence_length : end], encoded_labels[end - sentence_length : end]
        )
    with tempfile.TemporaryDirectory() as temporary_directory:
        trainer.train(model_path := str(Path(temporary_directory, "model")))
        _check_disk_space(Path(model_path))
        with pycrfsuite.Tagger().open(model_path) as tagger:
            model_dump = tagger.info()

    transitions = np.zeros((len(label_names), len(label_names)), np.float32)
    for (previous_label, next_label), weight in model_dump.transitions.items():
        transitions[int(previous_label), int(next_label)] = weight
    feature_keys = list(feature_ids)
    entries_by_column: dict[str, list[tuple[str, int, int, float]]] = {
        column_name: [] for column_name in columns
    }
    for (feature_id, label), weight in model_dump.state_features.items():
        if abs(weight) >= _MIN_FEATURE_WEIGHT:
            column_name, offset_index, feature = feature_keys[int(feature_id)]
            entries_by_column[column_name].append((feature, offset_index, int(label), weight))
    feature_indices = {
        column_name: _build_feature_index(sorted({entry[0] for entry in entries}))
        for column_name, entries in entries_by_column.items()
    }
    weights = {}
    for column_name, entries in entries_by_column.items():
        weights[column_name] = np.zeros(
            (len(feature_indices[column_name]) + 1, len(columns[column_name].offsets), len(label_names)),
            np.float32,
        )
        for feature, offset_index, label_index, weight in entries:
            weights[column_name][feature_indices[column_name][feature], offset_index, label_index] = weight
    return LinearChainCrf(label_names, transitions, feature_indices, weights)
