"""Map-reduce passes over a training corpus: each runs one task per shard and sums the results."""

import operator
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import reduce
from pathlib import Path
from typing import Any

import numpy as np

from hondarki_asr.corpus.speakers import group_by_speaker
from hondarki_asr.features.frontend import FeatureConfig
from hondarki_asr.fst.grammars import ArcLabeler, build_transcript_grammar
from hondarki_asr.fst.prefix_tree import Grammar
from hondarki_asr.fst.topology import PAUSE_SYMBOL, Topology
from hondarki_asr.gmm.fmllr import compute_fmllr_prior
from hondarki_asr.gmm.lda import compute_lda_matrix
from hondarki_asr.gmm.mixtures import GaussianMixtures
from hondarki_asr.gmm.model import GmmModel
from hondarki_asr.gmm.transform_estimation import TransformStatistics, estimate_transform
from hondarki_asr.pronunciation.lookup import build_phone_index
from hondarki_asr.pronunciation.model import PronunciationModel
from hondarki_asr.pronunciation.supervisions import Supervision, SupervisionSet
from hondarki_asr.training.gmm import shards
from hondarki_asr.training.gmm.tree import ContextStatistics
from hondarki_asr.training.pronunciation_counts import AlignedVariant
from hondarki_common.executor import Executor
from hondarki_common.progress import track_progress

MIN_SHARD_COUNT = 8
UTTERANCES_PER_SHARD = 300
MLLT_TARGET_FRAME_COUNT = 150_000
"""MLLT subsamples to about this many frames; more do not change the transform."""
TRANSITION_SCALE = 0.1
_UNADAPTED_FEATURES_NAME = "features"


def _partition_supervisions(supervisions: list[Supervision]) -> list[list[Supervision]]:
    """Split into shards by speaker. The split ignores the worker count, so the model does too."""
    supervisions_by_id = {supervision.utterance.id: supervision for supervision in supervisions}
    target_shard_size = min(len(supervisions) / MIN_SHARD_COUNT, UTTERANCES_PER_SHARD)
    shard_supervisions: list[list[Supervision]] = []
    for speaker_utterances in group_by_speaker(supervision.utterance for supervision in supervisions):
        if not shard_supervisions or len(shard_supervisions[-1]) >= target_shard_size:
            shard_supervisions.append([])
        shard_supervisions[-1] += [supervisions_by_id[utterance.id] for utterance in speaker_utterances]
    return shard_supervisions


class ShardedCorpus:
    def __init__(
        self,
        supervision_set: SupervisionSet,
        feature_config: FeatureConfig,
        work_directory: Path,
        executor: Executor,
    ) -> None:
        self.executor, self.lexicons = executor, supervision_set.lexicons
        self.shard_supervisions = _partition_supervisions(supervision_set.supervisions)
        self.shards = [
            shards.Shard(work_directory / f"shard-{index}") for index in range(len(self.shard_supervisions))
        ]
        jobs = zip(
            self.shards,
            (
                [supervision.utterance for supervision in supervisions]
                for supervisions in self.shard_supervisions
            ),
            strict=True,
        )
        manifests = list(
            track_progress(
                executor.map_items(shards.read_cepstra, jobs, feature_config),
                "Reading recordings",
                len(self.shard_supervisions),
            )
        )
        self.utterance_frame_counts = [
            frame_count for manifest in manifests for frame_count in manifest.frame_counts
        ]
        self.frame_count = sum(self.utterance_frame_counts)
        utterance_errors = (error for manifest in manifests for error in manifest.errors)
        self.read_errors = {
            supervision.utterance.id: error
            for supervision, error in zip(self.iter_supervisions(), utterance_errors, strict=True)
            if error
        }
        self.features_name = _UNADAPTED_FEATURES_NAME
        """The name of the shard array that holds the current training features."""
        self.tying_table = np.zeros(0, np.int16)

    def iter_supervisions(self) -> Iterator[Supervision]:
        return (supervision for supervisions in self.shard_supervisions for supervision in supervisions)

    def find_short_utterances(self, states_per_phone: int) -> list[str]:
        """Return the ids of utterances with fewer frames than their shortest pronunciation has states."""
        min_phone_counts = {
            area: {
                token: min(len(variant.phones) for variant in variants) for token, variants in lexicon.items()
            }
            for area, lexicon in self.lexicons.items()
        }
        return [
            supervision.utterance.id
            for supervision, frame_count in zip(
                self.iter_supervisions(), self.utterance_frame_counts, strict=True
            )
            if supervision.utterance.id not in self.read_errors
            and frame_count
            < states_per_phone
            * max(1, sum(map(min_phone_counts[supervision.area].__getitem__, supervision.tokens)))
        ]

    def _run_on_shards(self, task: Callable[..., Any], *shared_arguments: Any) -> None:
        deque(self.executor.map_items(task, self.shards, *shared_arguments), 0)

    def _map_reduce_shards(
        self, reducer: Callable[[Any, Any], Any], task: Callable[..., Any], *shared_arguments: Any
    ) -> Any:
        return reduce(reducer, self.executor.map_items(task, self.shards, *shared_arguments))

    def _iter_shard_grammars(
        self, topology: Topology, pronunciation_model: PronunciationModel
    ) -> Iterator[tuple[ArcLabeler, list[Grammar]]]:
        lexicons = {
            area: pronunciation_model.reweight_lexicon(lexicon) for area, lexicon in self.lexicons.items()
        }
        phone_to_index = build_phone_index(topology, pronunciation_model)
        for supervisions in self.shard_supervisions:
            labeler = ArcLabeler(phone_to_index, pronunciation_model.get_silence_probability)
            yield (
                labeler,
                [
                    build_transcript_grammar(supervision.tokens, lexicons[supervision.area], labeler)
                    for supervision in supervisions
                ],
            )

    def set_tying_table(self, topology: Topology) -> None:
        self.tying_table = np.ascontiguousarray(
            np.broadcast_to(topology.columns, shards.get_context_shape(topology))
        )

    def compile_training_graphs(self, topology: Topology, pronunciation_model: PronunciationModel) -> None:
        self.set_tying_table(topology)
        jobs = zip(
            self.shards,
            (grammars for _, grammars in self._iter_shard_grammars(topology, pronunciation_model)),
            strict=True,
        )
        deque(self.executor.map_items(shards.write_graph, jobs, topology), 0)

    def project_features(self, projection: np.ndarray) -> None:
        self._run_on_shards(shards.write_features, projection)
        self.features_name = _UNADAPTED_FEATURES_NAME

    def compute_flat_start_alignments(
        self, topology: Topology, pronunciation_model: PronunciationModel
    ) -> None:
        labeler = ArcLabeler(
            build_phone_index(topology, pronunciation_model), pronunciation_model.get_silence_probability
        )

        def encode_best_pronunciation(supervision: Supervision) -> np.ndarray:
            variants = (self.lexicons[supervision.area][token][0] for token in supervision.tokens)
            symbols = (
                symbol
                for variant in variants
                if variant.phones
                for symbol in labeler.encode_symbols((variant,))
            )
            return np.array([PAUSE_SYMBOL, *symbols, PAUSE_SYMBOL])

        jobs = zip(
            self.shards,
            (list(map(encode_best_pronunciation, supervisions)) for supervisions in self.shard_supervisions),
            strict=True,
        )
        deque(self.executor.map_items(shards.write_flat_start_alignment, jobs, self.tying_table.shape), 0)

    def align_utterances(self, mixtures: GaussianMixtures) -> list[str]:
        """Realign every shard, and return the ids of readable utterances that failed to align."""
        alignments = (
            alignment for shard_alignments in self._align_shards(mixtures) for alignment in shard_alignments
        )
        unaligned_ids = (
            supervision.utterance.id
            for supervision, alignment in zip(self.iter_supervisions(), alignments, strict=True)
            if not alignment
        )
        return [utterance_id for utterance_id in unaligned_ids if utterance_id not in self.read_errors]

    def _align_shards(self, mixtures: GaussianMixtures) -> Iterator[list[shards.UtteranceAlignment | None]]:
        return self.executor.map_items(
            shards.align_shard,
            self.shards,
            mixtures.packed_parameters,
            self.tying_table.shape,
            self.features_name,
        )

    def iter_aligned_tokens(self, model: GmmModel) -> Iterator[AlignedVariant]:
        """Realign on the graphs compiled for `model`, and yield each token with its aligned variant."""
        alignments_per_shard = self._align_shards(model.adapted_mixtures or model.mixtures)
        for supervisions, (labeler, _), alignments in zip(
            self.shard_supervisions,
            self._iter_shard_grammars(model.topology, model.pronunciation_model),
            alignments_per_shard,
            strict=True,
        ):
            for supervision, alignment in zip(supervisions, alignments, strict=True):
                if alignment:
                    variants = [variant for label in alignment.labels for variant in labeler.labels[label]]
                    speech_indices = np.flatnonzero(~alignment.pause_mask)
                    cumulative_phone_counts = np.cumsum(
                        [len(variant.phones) for variant in variants], dtype=int
                    )
                    end_indices = speech_indices[cumulative_phone_counts - 1] + 1
                    for token, variant, end_index in zip(
                        supervision.tokens, variants, end_indices, strict=True
                    ):
                        has_following_silence = (
                            bool(alignment.pause_mask[end_index]) if end_index <= speech_indices[-1] else None
                        )
                        yield AlignedVariant(supervision, token, variant, has_following_silence)

    def restore_from_model(self, model: GmmModel) -> list[str]:
        """Rebuild features, graphs and alignments from `model`. Return the ids that failed to align."""
        self.project_features(model.projection)
        self.compile_training_graphs(model.topology, model.pronunciation_model)
        unaligned_ids = self.align_utterances(model.mixtures)
        if model.adapted_mixtures:
            self.adapt_speakers(model.adapted_mixtures, alignment_mixtures=model.mixtures)
            unaligned_ids = self.align_utterances(model.adapted_mixtures)
        return unaligned_ids

    def accumulate_moments(
        self, mixtures: GaussianMixtures, use_unadapted_features: bool = False
    ) -> np.ndarray:
        moment_features_name = _UNADAPTED_FEATURES_NAME if use_unadapted_features else self.features_name
        total_moments = np.zeros((len(mixtures.weights), 1 + 2 * mixtures.means.shape[1]))
        for shard_moments in self.executor.map_items(
            shards.accumulate_gaussian_moments,
            self.shards,
            self.tying_table,
            mixtures.packed_parameters,
            self.features_name,
            moment_features_name,
        ):
            total_moments += shard_moments
        return total_moments

    def accumulate_context_statistics(self) -> ContextStatistics:
        return self._map_reduce_shards(
            ContextStatistics.add_statistics, shards.accumulate_context_moments, self.features_name
        )

    def estimate_transitions(self, topology: Topology) -> Topology:
        """Return `topology` with transition costs estimated from the current alignments."""
        self.set_tying_table(topology)
        frame_counts, visit_counts = self._map_reduce_shards(
            operator.add,
            shards.accumulate_transition_counts,
            self.tying_table,
            int(self.tying_table.max()) + 1,
        )
        forward_probabilities = ((visit_counts + 1) / (frame_counts + 3)).clip(0.01, 0.99).astype(np.float32)
        return topology._replace(
            self_loop_costs=-TRANSITION_SCALE * np.log1p(-forward_probabilities),
            forward_costs=-TRANSITION_SCALE * np.log(forward_probabilities),
        )

    def estimate_lda(self, output_dimension: int) -> np.ndarray:
        state_count = int(self.tying_table.max()) + 1
        lda_statistics = self._map_reduce_shards(
            operator.add, shards.accumulate_lda_statistics, self.tying_table, state_count
        )
        return compute_lda_matrix(
            lda_statistics[:state_count], lda_statistics[state_count + 1 :, 1:], output_dimension
        )

    def update_mllt(self, model: GmmModel) -> GmmModel:
        """Run one MLLT iteration, and apply it to the features, the projection and the means."""
        stride = max(1, round(self.frame_count / MLLT_TARGET_FRAME_COUNT))
        mllt_matrix = estimate_transform(
            self._map_reduce_shards(
                TransformStatistics.add_statistics,
                shards.accumulate_mllt_statistics,
                self.tying_table,
                model.mixtures,
                stride,
            )
        ).T
        mixtures = replace(model.mixtures, means=model.mixtures.means @ mllt_matrix)
        self.project_features(projection := model.projection @ mllt_matrix)
        return replace(model, projection=projection, mixtures=mixtures)

    def adapt_speakers(
        self, mixtures: GaussianMixtures, alignment_mixtures: GaussianMixtures | None = None
    ) -> None:
        """Run one fMLLR iteration. Output alternates between two arrays, so no task overwrites its input."""
        output_features_name = "adapted-b" if self.features_name == "adapted-a" else "adapted-a"
        prior = compute_fmllr_prior(mixtures)
        self._run_on_shards(
            shards.write_adapted_features,
            self.tying_table,
            (alignment_mixtures or mixtures).packed_parameters,
            mixtures,
            prior,
            self.features_name,
            output_features_name,
        )
        self.features_name = output_features_name
