"""HMM-GMM training stages: monophones, triphones, LDA+MLLT and SAT, each bootstrapped from the last."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace

import numpy as np

from hondarki_asr.features.frontend import FeatureConfig
from hondarki_asr.features.mfcc import build_delta_matrix
from hondarki_asr.fst.topology import Topology
from hondarki_asr.gmm.mixtures import GaussianMixtures
from hondarki_asr.gmm.model import GmmModel
from hondarki_asr.pronunciation.model import PronunciationModel
from hondarki_asr.training.gmm.passes import ShardedCorpus
from hondarki_asr.training.gmm.tree import sum_rows_by_group, tie_states
from hondarki_common.progress import track_progress

STATES_PER_PHONE = 3
LDA_DIMENSION = 40
MAX_MONOPHONE_GAUSSIAN_COUNT = 1000
MONOPHONE_ITERATION_COUNT, MONOPHONE_REALIGN_ITERATIONS = 30, (1, 2, 3, 4, 5, 6, 7, 8, 10, 12, 14, 17, 20, 24)
TRIPHONE_ITERATION_COUNT, TRIPHONE_REALIGN_ITERATIONS = 26, (5, 11, 17, 22)
TRANSFORM_UPDATE_ITERATIONS = (2, 4, 6, 12)
MIXUP_ITERATION_FRACTION = 0.75
"""The fraction of a stage's iterations during which Gaussians are split."""


@dataclass(frozen=True)
class GmmSizeConfig:
    leaf_count: int
    gaussian_count: int
    max_gaussians_per_state: int


@dataclass
class GmmTrainer:
    corpus: ShardedCorpus
    size_config: GmmSizeConfig
    rng: np.random.Generator

    def train_monophones(
        self, feature_config: FeatureConfig, phones: tuple[str, ...], pronunciation_model: PronunciationModel
    ) -> GmmModel:
        state_count = len(phones) * STATES_PER_PHONE
        tying_table = np.arange(state_count, dtype=np.int16).reshape(len(phones), 1, 1, 1, STATES_PER_PHONE)
        topology = Topology(
            phones, tying_table, np.zeros(state_count, np.float32), np.zeros(state_count, np.float32)
        )
        projection = build_delta_matrix(feature_config.size)
        self.corpus.project_features(projection)
        self.corpus.set_tying_table(topology)
        self.corpus.compute_flat_start_alignments(topology, pronunciation_model)
        context_statistics = self.corpus.accumulate_context_statistics()
        mixtures = GaussianMixtures.from_moments(
            sum_rows_by_group(
                self.corpus.tying_table.ravel()[context_statistics.keys],
                context_statistics.moments,
                state_count,
            )
        )
        model = GmmModel(
            feature_config,
            projection,
            self.corpus.estimate_transitions(topology),
            mixtures,
            pronunciation_model,
        )
        target_gaussian_count = min(MAX_MONOPHONE_GAUSSIAN_COUNT, self.size_config.gaussian_count)
        return self._run_viterbi_training(
            model,
            "Monophones",
            MONOPHONE_ITERATION_COUNT,
            MONOPHONE_REALIGN_ITERATIONS,
            target_gaussian_count,
        )

    def train_triphones(self, model: GmmModel) -> GmmModel:
        return self._run_viterbi_training(
            self._retie_states(model),
            "Triphones",
            TRIPHONE_ITERATION_COUNT,
            TRIPHONE_REALIGN_ITERATIONS,
            self.size_config.gaussian_count,
        )

    def train_lda_mllt(self, model: GmmModel) -> GmmModel:
        projection = self.corpus.estimate_lda(min(LDA_DIMENSION, len(model.projection)))
        self.corpus.project_features(projection)
        model = self._retie_states(replace(model, projection=projection))
        return self._run_viterbi_training(
            model,
            "LDA and MLLT",
            TRIPHONE_ITERATION_COUNT,
            TRIPHONE_REALIGN_ITERATIONS,
            self.size_config.gaussian_count,
            self.corpus.update_mllt,
        )

    def train_sat(self, model: GmmModel) -> GmmModel:
        def update_fmllr(model: GmmModel) -> GmmModel:
            self.corpus.adapt_speakers(model.mixtures)
            return model

        model = self._retie_states(update_fmllr(model))
        model = self._run_viterbi_training(
            model,
            "Speaker-adaptive training",
            TRIPHONE_ITERATION_COUNT,
            TRIPHONE_REALIGN_ITERATIONS,
            self.size_config.gaussian_count,
            update_fmllr,
        )
        # The first decoding pass has no fMLLR transform, so re-estimate the Gaussians on unadapted features.
        unadapted_mixtures = model.mixtures.reestimate_parameters(
            self.corpus.accumulate_moments(model.mixtures, use_unadapted_features=True), use_pruning=False
        )
        return replace(model, mixtures=unadapted_mixtures, adapted_mixtures=model.mixtures)

    def _retie_states(self, model: GmmModel) -> GmmModel:
        context_statistics = self.corpus.accumulate_context_statistics()
        tying_table = tie_states(
            context_statistics, self.corpus.tying_table.shape, self.size_config.leaf_count
        )
        mixtures = GaussianMixtures.from_moments(
            sum_rows_by_group(
                tying_table.ravel()[context_statistics.keys],
                context_statistics.moments,
                int(tying_table.max()) + 1,
            )
        )
        topology = self.corpus.estimate_transitions(model.topology._replace(columns=tying_table))
        return replace(model, topology=topology, mixtures=mixtures)

    def _run_viterbi_training(
        self,
        model: GmmModel,
        stage_name: str,
        iteration_count: int,
        realign_iterations: Collection[int],
        target_gaussian_count: int,
        update_transform: Callable[[GmmModel], GmmModel] | None = None,
    ) -> GmmModel:
        """Run Viterbi training, increasing the Gaussian count linearly to `target_gaussian_count`."""
        self.corpus.compile_training_graphs(model.topology, model.pronunciation_model)
        initial_gaussian_count = len(model.mixtures.weights)
        mixup_iteration_count = int(MIXUP_ITERATION_FRACTION * iteration_count)
        for iteration in track_progress(range(1, iteration_count + 1), stage_name):
            if iteration in realign_iterations:
                self.corpus.align_utterances(model.mixtures)
            if update_transform and iteration in TRANSFORM_UPDATE_ITERATIONS:
                model = update_transform(model)
            moments = self.corpus.accumulate_moments(model.mixtures)
            mixtures = model.mixtures.reestimate_parameters(moments)
            if iteration <= mixup_iteration_count:
                total_increase = max(target_gaussian_count - initial_gaussian_count, 0)
                gaussian_count = initial_gaussian_count + total_increase * iteration // mixup_iteration_count
                mixtures = mixtures.split_gaussians(
                    model.mixtures.sum_by_state(moments[:, 0]),
                    gaussian_count,
                    self.size_config.max_gaussians_per_state,
                    self.rng,
                )
            model = replace(model, mixtures=mixtures)
        return replace(model, topology=self.corpus.estimate_transitions(model.topology))
