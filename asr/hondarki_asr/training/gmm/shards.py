"""Per-shard training tasks. A shard is a group of speakers whose arrays are stored in one directory.

No task reads a file that it writes, so a cluster can safely retry it.
"""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np

from hondarki_asr.corpus import Utterance
from hondarki_asr.decoder.nbest import DecodedPath, DecoderConfig, create_identity_label_table, decode_nbest
from hondarki_asr.features.frontend import FeatureConfig
from hondarki_asr.features.mfcc import FRAME_SHIFT_SECONDS, splice_frames, subtract_cepstral_mean
from hondarki_asr.fst.context_expansion import StateGraph, expand_states
from hondarki_asr.fst.prefix_tree import Grammar, build_prefix_trees
from hondarki_asr.fst.topology import FLAG_BIT_COUNT, PAUSE_FLAG, SILENCE_INDEX, WORD_POSITION_MASK, Topology
from hondarki_asr.gmm.fmllr import apply_fmllr_transform, compute_fmllr_statistics
from hondarki_asr.gmm.likelihoods import (
    PackedMixtures,
    compute_gaussian_moments,
    create_mixture_scores,
    find_best_gaussians,
)
from hondarki_asr.gmm.mixtures import GaussianMixtures
from hondarki_asr.gmm.mllt import compute_mllt_statistics
from hondarki_asr.gmm.transform_estimation import TransformStatistics, estimate_transform
from hondarki_asr.training.gmm.tree import ContextStatistics, sum_rows_by_group
from hondarki_common.checksums import is_intact_directory, write_checksum_manifest
from hondarki_common.errors import HondarkiError
from hondarki_common.files import write_atomically, write_text

MAX_CLIP_SECONDS = 600
UNALIGNED = -1
_ALIGNMENT_DECODER_CONFIG = DecoderConfig(lm_weight=10.0, beam=10.0)
_BLOCK_FRAMES = 1 << 15


class ShardManifest(NamedTuple):
    """The frame count and read error of each utterance in a shard."""

    frame_counts: list[int]
    errors: list[str | None]


@dataclass(frozen=True)
class Shard:
    directory: Path

    def load_array(self, name: str) -> np.ndarray:
        return np.asarray(np.load(self.directory / f"{name}.npy", mmap_mode="c"))

    def save_array(self, name: str, array: np.ndarray) -> None:
        path = self.directory / f"{name}.npy"
        with write_atomically(path) as temporary_path:
            np.save(temporary_path, array)
            # Renaming over an existing file makes ext4 flush it, which is wasteful for temporary arrays.
            path.unlink(missing_ok=True)

    def iter_frame_slices(self, offsets_name: str = "utterances") -> Iterator[slice]:
        """Yield the frame slice of each utterance, or of each speaker if `offsets_name` is "speakers"."""
        return (slice(*bounds) for bounds in pairwise(self.load_array(offsets_name).tolist()))

    def select_aligned_frames(
        self, tying_table: np.ndarray, use_speech_only: bool = False
    ) -> tuple[np.ndarray | slice, np.ndarray]:
        """Return a selector (mask or slice) of the aligned frames, and their tied states."""
        contexts = self.load_array("alignment")
        frame_mask = contexts >= (tying_table[SILENCE_INDEX].size if use_speech_only else 0)
        return (
            (slice(None), tying_table.ravel()[contexts])
            if frame_mask.all()
            else (frame_mask, tying_table.ravel()[contexts[frame_mask]])
        )


def get_context_shape(topology: Topology) -> tuple[int, ...]:
    """Return the context table's shape. Alignments store flat indices into it, so they survive retying."""
    phone_count = len(topology.phones)
    return phone_count, WORD_POSITION_MASK + 1, phone_count, phone_count, topology.columns.shape[-1]


def _compute_context_indices(
    symbols: np.ndarray, phone_frame_counts: np.ndarray, states: np.ndarray, table_shape: tuple[int, ...]
) -> np.ndarray:
    padded_phones = np.concatenate(
        [[SILENCE_INDEX], symbols.astype(np.int64) >> FLAG_BIT_COUNT, [SILENCE_INDEX]]
    )
    phone_context_indices = (
        (padded_phones[1:-1] * table_shape[1] + (symbols & WORD_POSITION_MASK)) * table_shape[2]
        + padded_phones[:-2]
    ) * table_shape[3] + padded_phones[2:]
    return np.repeat(phone_context_indices * table_shape[4], phone_frame_counts) + states


def _read_utterance_cepstra(utterance: Utterance, feature_config: FeatureConfig) -> np.ndarray:
    blocks, frame_count = [np.zeros((0, feature_config.size), np.float32)], 0
    for block in feature_config.iter_feature_blocks(utterance):
        blocks.append(block)
        if (frame_count := frame_count + len(block)) * FRAME_SHIFT_SECONDS > MAX_CLIP_SECONDS:
            remedy = "Give each of its sentences a separate row, with start and end times."
            raise HondarkiError(
                f"'{utterance.id}' is over {MAX_CLIP_SECONDS} s long. {remedy}", utterance.audio
            )
    return np.concatenate(blocks)


def read_cepstra(job: tuple[Shard, Sequence[Utterance]], feature_config: FeatureConfig) -> ShardManifest:
    shard, utterances = job
    manifest_path = shard.directory / "listing.json"
    if is_intact_directory(shard.directory):
        return ShardManifest(*json.loads(manifest_path.read_text(encoding="utf-8")))
    cepstra: list[np.ndarray] = []
    errors: list[str | None] = []
    speaker_offsets = [0]
    for _, speaker_utterances in groupby(utterances, key=lambda utterance: utterance.speaker):
        speaker_cepstra = []
        for utterance in speaker_utterances:
            try:
                speaker_cepstra.append(_read_utterance_cepstra(utterance, feature_config))
                errors.append(None)
            except HondarkiError as error:
                speaker_cepstra.append(np.zeros((0, feature_config.size), np.float32))
                errors.append(str(error))
        cepstra += subtract_cepstral_mean(speaker_cepstra)
        speaker_offsets.append(speaker_offsets[-1] + sum(map(len, speaker_cepstra)))
    manifest = ShardManifest([len(utterance_cepstra) for utterance_cepstra in cepstra], errors)
    shard.save_array("cepstra", np.concatenate(cepstra))
    shard.save_array("utterances", np.cumsum([0, *manifest.frame_counts]))
    shard.save_array("speakers", np.array(speaker_offsets))
    write_text(manifest_path, json.dumps(manifest))
    # A resumed run reads only these files, and rewrites the other arrays.
    array_paths = [shard.directory / f"{name}.npy" for name in ("cepstra", "utterances", "speakers")]
    write_checksum_manifest(shard.directory, [manifest_path, *array_paths])
    return manifest


def _project_features(shard: Shard, projection: np.ndarray) -> np.ndarray:
    cepstra = shard.load_array("cepstra")
    features = np.empty((len(cepstra), projection.shape[1]), np.float32)
    for frame_slice in shard.iter_frame_slices():
        np.matmul(splice_frames(cepstra[frame_slice]), projection, out=features[frame_slice])
    return features


def write_features(shard: Shard, projection: np.ndarray) -> None:
    shard.save_array("features", _project_features(shard, projection))


def write_graph(job: tuple[Shard, list[Grammar]], topology: Topology) -> None:
    shard, grammars = job
    for field_name, array in expand_states(build_prefix_trees(grammars), topology)._asdict().items():
        shard.save_array(f"graph_{field_name}", array)


def write_flat_start_alignment(job: tuple[Shard, list[np.ndarray]], table_shape: tuple[int, ...]) -> None:
    """Write an alignment that divides each utterance's frames equally among its states."""
    shard, symbol_sequences = job
    alignment = np.full(shard.load_array("utterances")[-1], UNALIGNED, np.int32)
    for frame_slice, symbols in zip(shard.iter_frame_slices(), symbol_sequences, strict=True):
        frame_count, state_count = frame_slice.stop - frame_slice.start, len(symbols) * table_shape[-1]
        if frame_count >= state_count:
            phone_positions, states = np.divmod(
                np.arange(frame_count) * state_count // frame_count, table_shape[-1]
            )
            alignment[frame_slice] = _compute_context_indices(
                symbols, np.bincount(phone_positions), states, table_shape
            )
    shard.save_array("alignment", alignment)


class UtteranceAlignment(NamedTuple):
    """An utterance's output labels, and a mask of the phones that are pauses."""

    labels: np.ndarray
    pause_mask: np.ndarray


def align_shard(
    shard: Shard, mixtures: PackedMixtures, table_shape: tuple[int, ...], features_name: str
) -> list[UtteranceAlignment | None]:
    graph = StateGraph(*(shard.load_array(f"graph_{field_name}") for field_name in StateGraph._fields))
    features = shard.load_array(features_name)
    label_table = create_identity_label_table(int(graph.arcs["label"].max()) + 1)
    alignment = np.full(len(features), UNALIGNED, np.int32)
    utterance_alignments: list[UtteranceAlignment | None] = []
    for utterance_index, frame_slice in enumerate(shard.iter_frame_slices()):
        paths = decode_nbest(
            graph,
            create_mixture_scores(mixtures, features[frame_slice]),
            label_table,
            _ALIGNMENT_DECODER_CONFIG,
            grammar_index=utterance_index,
        )
        utterance_alignments.append(
            _store_alignment(paths[0], alignment[frame_slice], table_shape)
            if paths and paths[0].is_complete
            else None
        )
    shard.save_array("alignment", alignment)
    return utterance_alignments


def _store_alignment(
    path: DecodedPath, alignment: np.ndarray, table_shape: tuple[int, ...]
) -> UtteranceAlignment:
    symbols = path.nodes["symbol"][path.phone_starts]
    phone_frame_counts = np.diff(path.phone_starts, append=len(alignment))
    alignment[:] = _compute_context_indices(symbols, phone_frame_counts, path.nodes["state"], table_shape)
    return UtteranceAlignment(path.labels, symbols & PAUSE_FLAG > 0)


def accumulate_gaussian_moments(
    shard: Shard,
    tying_table: np.ndarray,
    mixtures: PackedMixtures,
    features_name: str,
    moment_features_name: str,
) -> np.ndarray:
    frame_selector, states = shard.select_aligned_frames(tying_table)
    return compute_gaussian_moments(
        mixtures,
        shard.load_array(features_name)[frame_selector],
        states,
        shard.load_array(moment_features_name)[frame_selector],
    )


def accumulate_transition_counts(shard: Shard, tying_table: np.ndarray, state_count: int) -> np.ndarray:
    """Return the frame count (row 0) and visit count (row 1) of each tied state."""
    _, states = shard.select_aligned_frames(tying_table)
    visited_states = states[np.diff(states, prepend=-1) != 0]
    return np.stack(
        [np.bincount(states, minlength=state_count), np.bincount(visited_states, minlength=state_count)]
    )


def accumulate_context_moments(shard: Shard, features_name: str) -> ContextStatistics:
    contexts, features = shard.load_array("alignment"), shard.load_array(features_name)
    sort_order = np.argsort(contexts, kind="stable")[np.count_nonzero(contexts == UNALIGNED) :]
    group_starts = np.flatnonzero(np.diff(contexts[sort_order], prepend=UNALIGNED))
    sorted_features = features[sort_order]
    moment_columns = [
        np.diff(group_starts, append=len(sort_order))[:, None],
        np.add.reduceat(sorted_features, group_starts),
        np.add.reduceat(sorted_features * sorted_features, group_starts),
    ]
    return ContextStatistics(
        contexts[sort_order[group_starts]], np.concatenate(moment_columns, axis=1, dtype=np.float64)
    )


def accumulate_lda_statistics(shard: Shard, tying_table: np.ndarray, state_count: int) -> np.ndarray:
    """Return per-state sums stacked above the scatter matrix, for spliced speech frames prefixed with 1."""
    cepstra, contexts = shard.load_array("cepstra"), shard.load_array("alignment")
    column_count = 1 + splice_frames(cepstra[:0]).shape[1]
    lda_statistics = np.zeros((state_count + column_count, column_count))
    for _, span_group in groupby(
        shard.iter_frame_slices(), key=lambda frame_slice: frame_slice.start // _BLOCK_FRAMES
    ):
        block_slices = list(span_group)
        block_contexts = contexts[block_slices[0].start : block_slices[-1].stop]
        speech_mask = block_contexts >= tying_table[SILENCE_INDEX].size
        spliced_frames = np.ones((np.count_nonzero(speech_mask), column_count), np.float32)
        spliced_frames[:, 1:] = np.concatenate(
            [splice_frames(cepstra[frame_slice]) for frame_slice in block_slices]
        )[speech_mask]
        lda_statistics[:state_count] += sum_rows_by_group(
            tying_table.ravel()[block_contexts[speech_mask]], spliced_frames, state_count
        )
        lda_statistics[state_count:] += spliced_frames.T @ spliced_frames
    return lda_statistics


def accumulate_mllt_statistics(
    shard: Shard, tying_table: np.ndarray, mixtures: GaussianMixtures, stride: int
) -> TransformStatistics:
    frame_selector, states = shard.select_aligned_frames(tying_table, use_speech_only=True)
    features = np.ascontiguousarray(shard.load_array("features")[frame_selector][::stride])
    return compute_mllt_statistics(
        mixtures, features, find_best_gaussians(mixtures.packed_parameters, features, states[::stride])
    )


def write_adapted_features(
    shard: Shard,
    tying_table: np.ndarray,
    alignment_mixtures: PackedMixtures,
    mixtures: GaussianMixtures,
    prior: TransformStatistics,
    input_features_name: str,
    output_features_name: str,
) -> None:
    """Estimate and apply each speaker's fMLLR transform to `mixtures`.

    `alignment_mixtures` selects each frame's Gaussian, using the features named `input_features_name`.
    """
    frame_selector, states = shard.select_aligned_frames(tying_table, use_speech_only=True)
    features = shard.load_array("features")
    gaussian_indices = np.full(len(features), UNALIGNED)
    gaussian_indices[frame_selector] = find_best_gaussians(
        alignment_mixtures, shard.load_array(input_features_name)[frame_selector], states
    )
    adapted_features = np.empty_like(features)
    for frame_slice in shard.iter_frame_slices("speakers"):
        speech_mask = gaussian_indices[frame_slice] != UNALIGNED
        statistics = compute_fmllr_statistics(
            mixtures, features[frame_slice][speech_mask], gaussian_indices[frame_slice][speech_mask]
        )
        adapted_features[frame_slice] = apply_fmllr_transform(
            features[frame_slice], estimate_transform(statistics.add_statistics(prior))
        )
    shard.save_array(output_features_name, adapted_features)
