"""An acoustic model extended with a garbage phone, which scores between a correct and an incorrect word."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from hondarki_asr.decoder.decodable import SCORE_WINDOW_FRAMES, FrameScores, fill_score_window
from hondarki_asr.decoder.jit import cached_njit
from hondarki_asr.decoder.nbest import DecodedPath, DecoderConfig
from hondarki_asr.fst.grammars import ArcLabeler
from hondarki_asr.fst.topology import BLANK_INDEX, SILENCE_INDEX, Topology
from hondarki_asr.gmm.mixtures import GaussianMixtures
from hondarki_asr.gmm.model import GmmModel
from hondarki_asr.models.interface import AcousticModel, Segment
from hondarki_asr.pronunciation.lookup import build_phone_index

GARBAGE_PHONE = "<filler>"
_SPEECH_ENERGY_FRACTION = 0.5


class GarbageModelConfig(NamedTuple):
    strict_decoder_config: DecoderConfig
    approximate_decoder_config: DecoderConfig
    entry_cost: float
    """Cost of entering the garbage phone, in decoder cost units."""
    emission_cost: float
    """Log-score penalty within the garbage phone: per phone for a CTC model, per frame for an HMM.

    It is negative for an HMM, whose garbage state is very broad: correct words outscore that state by
    7 to 16 per frame, and incorrect words by up to 2.
    """


CTC_GARBAGE_CONFIG = GarbageModelConfig(
    DecoderConfig(1.0, 30.0), DecoderConfig(1.0, 40.0), entry_cost=5.0, emission_cost=2.5
)
HMM_GARBAGE_CONFIG = GarbageModelConfig(
    DecoderConfig(10.0, 10.0), DecoderConfig(10.0, 30.0), entry_cost=8.0, emission_cost=-1.0
)


@cached_njit(nogil=True, _nrt=False)
def _accumulate_path_scores(
    scores: FrameScores, columns: np.ndarray, sign: float, score_cache: np.ndarray, frame_totals: np.ndarray
) -> None:
    window_start = -SCORE_WINDOW_FRAMES
    for frame_index, column in enumerate(columns):
        if frame_index - window_start >= SCORE_WINDOW_FRAMES or column != columns[window_start]:
            fill_score_window(scores, column, frame_index, score_cache)
            window_start = frame_index
        frame_totals[frame_index] += sign * score_cache[column, frame_index - window_start]


def _add_garbage_phone(topology: Topology) -> Topology:
    """Append the garbage phone, which acts as silence in the context of neighboring phones."""
    columns, phone_count = topology.columns, len(topology.phones)
    for axis in (0, 2, 3):
        if columns.shape[axis] > 1:
            columns = columns.take([*range(phone_count), SILENCE_INDEX], axis)
    columns[phone_count, ..., : 1 if topology.is_ctc else None] = len(topology.self_loop_costs)
    self_loop_costs, forward_costs = (
        np.append(costs, costs.mean()) for costs in (topology.self_loop_costs, topology.forward_costs)
    )
    return Topology(
        (*topology.phones, GARBAGE_PHONE), columns, self_loop_costs, forward_costs, topology.is_ctc
    )


def _add_garbage_state(
    mixtures: GaussianMixtures, topology: Topology, emission_cost: float
) -> GaussianMixtures:
    """Append a state with one Gaussian per non-silence phone, moment-matched to that phone's Gaussians."""
    phone_state_mask = np.zeros((len(topology.phones), len(topology.self_loop_costs)))
    for mask_row, state_indices in zip(phone_state_mask, topology.columns, strict=True):
        mask_row[state_indices.ravel()] = 1
    phone_weights = (
        np.delete(phone_state_mask, SILENCE_INDEX, 0)[:, mixtures.state_indices] * mixtures.weights
    )
    phone_weights /= phone_weights.sum(axis=1, keepdims=True)
    means = phone_weights @ mixtures.means
    # Silence gets the same `emission_cost`; otherwise the garbage state would absorb noisy pauses.
    weights = mixtures.weights * np.exp(
        -emission_cost * phone_state_mask[SILENCE_INDEX, mixtures.state_indices]
    )
    return GaussianMixtures(
        np.append(mixtures.offsets, mixtures.offsets[-1] + len(phone_weights)).astype(mixtures.offsets.dtype),
        np.append(weights, np.full(len(phone_weights), np.exp(-emission_cost) / len(phone_weights))),
        np.vstack([mixtures.means, means]),
        np.vstack([mixtures.variances, phone_weights @ (mixtures.variances + mixtures.means**2) - means**2]),
    )


def _detect_ctc_spikes(log_posteriors: np.ndarray) -> np.ndarray:
    """Return a mask of the frames at which the greedy CTC path starts a non-blank phone."""
    best_labels = log_posteriors.argmax(axis=1)
    return (np.diff(best_labels, prepend=BLANK_INDEX) != 0) & (best_labels != BLANK_INDEX)


class GarbageModel:
    def __init__(self, acoustic_model: AcousticModel) -> None:
        self.topology = _add_garbage_phone(acoustic_model.topology)
        self.config = CTC_GARBAGE_CONFIG if acoustic_model.topology.is_ctc else HMM_GARBAGE_CONFIG
        self.garbage_column = len(acoustic_model.topology.self_loop_costs)
        self.phone_to_index = build_phone_index(
            acoustic_model.topology, acoustic_model.pronunciation_model
        ) | {GARBAGE_PHONE: len(acoustic_model.topology.phones)}
        if isinstance(acoustic_model, GmmModel):
            # Before speaker adaptation, the model's margin over the garbage state is smaller.
            unadapted_mixtures = _add_garbage_state(
                acoustic_model.mixtures, acoustic_model.topology, self.config.emission_cost / 2
            )
            adapted_mixtures = acoustic_model.adapted_mixtures
            adapted_mixtures = adapted_mixtures and _add_garbage_state(
                adapted_mixtures, acoustic_model.topology, self.config.emission_cost
            )
            acoustic_model = replace(
                acoustic_model, mixtures=unadapted_mixtures, adapted_mixtures=adapted_mixtures
            )
        self.acoustic_model = acoustic_model

    def create_labeler(self) -> ArcLabeler:
        return ArcLabeler(
            self.phone_to_index,
            (lambda _: 0.0)
            if self.topology.is_ctc
            else self.acoustic_model.pronunciation_model.get_silence_probability,
        )

    def compute_scores(self, segments: Sequence[Segment]) -> Sequence[FrameScores]:
        if not self.topology.is_ctc:
            return self.acoustic_model.compute_scores(segments)
        extended_scores = []
        for _, frames in segments:
            garbage_scores = frames.max(axis=1) - np.float32(self.config.emission_cost) * _detect_ctc_spikes(
                frames
            )
            extended_scores.append(np.column_stack([frames, garbage_scores]))
        return extended_scores

    def detect_speech_frames(self, segment: Segment) -> np.ndarray:
        """Return a mask of speech frames, since the garbage phone also absorbs blanks and noise."""
        if self.topology.is_ctc:
            return _detect_ctc_spikes(segment.frames)
        noise_floor, peak_energy = np.percentile(energies := segment.frames[:, 0], [5, 95])
        return energies > noise_floor + _SPEECH_ENERGY_FRACTION * (peak_energy - noise_floor)

    def compute_margins(self, scores: FrameScores, path: DecodedPath) -> np.ndarray:
        """Return the per-frame score margin of `path` over the garbage phone, in decoder cost units."""
        columns = np.ascontiguousarray(path.columns)
        score_cache = np.empty((self.garbage_column + 1, SCORE_WINDOW_FRAMES), np.float32)
        frame_totals = np.zeros(len(columns))
        _accumulate_path_scores(scores, columns, 1.0, score_cache, frame_totals)
        _accumulate_path_scores(
            scores, np.full_like(columns, self.garbage_column), -1.0, score_cache, frame_totals
        )
        return frame_totals / self.config.approximate_decoder_config.lm_weight
