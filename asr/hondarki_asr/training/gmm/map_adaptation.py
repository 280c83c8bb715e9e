"""Adaptation of an HMM-GMM model to a user's recordings, by MAP or maximum-likelihood re-estimation."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from hondarki_asr.corpus import Utterance
from hondarki_asr.gmm.mixtures import GaussianMixtures
from hondarki_asr.gmm.model import GmmModel
from hondarki_asr.pronunciation.lookup import build_phone_index
from hondarki_asr.pronunciation.supervisions import build_supervisions
from hondarki_asr.training.gmm.trainer import check_dropped_utterances, finalize_model, read_recordings
from hondarki_asr.training.results import TrainingResult
from hondarki_asr.training.workspace import MIN_PHONE_OCCURRENCE_COUNT, open_work_directory
from hondarki_common.errors import create_unknown_name_error
from hondarki_common.executor import Executor
from hondarki_common.progress import track_progress
from hondarki_lexicon.entries import Lexicon

ADAPTATION_METHODS = ("map", "retrain")
ADAPTATION_ITERATION_COUNT = 5
MAP_PRIOR_FRAMES = 10.0


def _clone_fallback_states(model: GmmModel, phone: str) -> GmmModel:
    """Return `model` with separate states for `phone`, initialized from those of its fallback phone."""
    topology = model.topology
    fallback_index = build_phone_index(topology, model.pronunciation_model)[phone]
    tying_table = topology.columns
    for axis in (0, 2, 3):
        if tying_table.shape[axis] > 1:
            tying_table = np.concatenate([tying_table, tying_table.take([fallback_index], axis)], axis)
    cloned_states, clone_indices = np.unique(tying_table[-1], return_inverse=True)
    tying_table[-1] = len(topology.self_loop_costs) + clone_indices.reshape(tying_table[-1].shape)
    source_states = np.append(np.arange(len(topology.self_loop_costs)), cloned_states)

    def extend_mixtures(mixtures: GaussianMixtures) -> GaussianMixtures:
        gaussian_indices = np.concatenate(
            [np.arange(*mixtures.offsets[state : state + 2]) for state in source_states]
        )
        offsets = np.cumsum([0, *np.diff(mixtures.offsets)[source_states]], dtype=np.int32)
        return GaussianMixtures(
            offsets,
            mixtures.weights[gaussian_indices],
            mixtures.means[gaussian_indices],
            mixtures.variances[gaussian_indices],
        )

    fallback_phones = {
        missing_phone: fallback_phone
        for missing_phone, fallback_phone in model.pronunciation_model.fallback_phones.items()
        if missing_phone != phone
    }
    return replace(
        model,
        topology=topology._replace(
            phones=(*topology.phones, phone),
            columns=tying_table,
            self_loop_costs=topology.self_loop_costs[source_states],
            forward_costs=topology.forward_costs[source_states],
        ),
        mixtures=extend_mixtures(model.mixtures),
        adapted_mixtures=model.adapted_mixtures and extend_mixtures(model.adapted_mixtures),
        pronunciation_model=replace(model.pronunciation_model, fallback_phones=fallback_phones),
    )


def adapt_gmm_model(
    model: GmmModel,
    utterances: Sequence[Utterance],
    output_directory: Path,
    dictionary: Lexicon | None,
    area: str | None,
    executor: Executor,
    method: str,
) -> TrainingResult:
    if method not in ADAPTATION_METHODS:
        raise create_unknown_name_error("method", method, ADAPTATION_METHODS)
    supervision_set = build_supervisions(utterances, dictionary, area)
    for phone, occurrence_count in sorted(supervision_set.compute_phone_counts().items()):
        if occurrence_count > MIN_PHONE_OCCURRENCE_COUNT and phone not in model.topology.phones:
            model = _clone_fallback_states(model, phone)

    def update_mixtures(
        prior_mixtures: GaussianMixtures, current_mixtures: GaussianMixtures, moments: np.ndarray
    ) -> GaussianMixtures:
        return (
            prior_mixtures.apply_map_adaptation(moments, MAP_PRIOR_FRAMES)
            if method == "map"
            else current_mixtures.reestimate_parameters(moments, use_pruning=False)
        )

    with open_work_directory(
        output_directory, utterances, model.feature_config, dictionary, area
    ) as work_directory:
        corpus = read_recordings(
            supervision_set, model.feature_config, work_directory, executor, len(utterances)
        )
        check_dropped_utterances(corpus, corpus.restore_from_model(model), len(utterances))
        mixtures = initial_mixtures = model.adapted_mixtures or model.mixtures
        for _ in track_progress(range(ADAPTATION_ITERATION_COUNT), "Adapting"):
            mixtures = update_mixtures(initial_mixtures, mixtures, corpus.accumulate_moments(mixtures))
            corpus.align_utterances(mixtures)
        if model.adapted_mixtures:
            unadapted_mixtures = update_mixtures(
                model.mixtures,
                model.mixtures,
                corpus.accumulate_moments(mixtures, use_unadapted_features=True),
            )
            model = replace(model, mixtures=unadapted_mixtures, adapted_mixtures=mixtures)
        else:
            model = replace(model, mixtures=mixtures)
        return finalize_model(
            model, corpus, output_directory, dictionary, {"adapted_by": method}, len(utterances), []
        )
