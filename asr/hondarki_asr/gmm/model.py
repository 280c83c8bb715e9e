"""A trained HMM-GMM model: scoring, speaker adaptation and serialization."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from hondarki_asr.corpus import Utterance
from hondarki_asr.decoder.nbest import DecodedPath, DecoderConfig
from hondarki_asr.features.frontend import FeatureConfig
from hondarki_asr.features.mfcc import (
    FRAME_SHIFT_SECONDS,
    SPLICE_CONTEXT_FRAMES,
    splice_frames,
    subtract_cepstral_mean,
)
from hondarki_asr.fst.topology import FLAG_BIT_COUNT, SILENCE_INDEX, WORD_POSITION_MASK, Topology
from hondarki_asr.gmm.fmllr import apply_fmllr_transform, compute_fmllr_prior, compute_fmllr_statistics
from hondarki_asr.gmm.likelihoods import MixtureScores, create_mixture_scores, find_best_gaussians
from hondarki_asr.gmm.mixtures import GaussianMixtures
from hondarki_asr.gmm.transform_estimation import TransformStatistics, estimate_transform
from hondarki_asr.models.interface import Segment
from hondarki_asr.models.store import METADATA_FILE, write_model_directory
from hondarki_asr.pronunciation.model import PronunciationModel, RuleCount
from hondarki_common.files import StrPath
from hondarki_common.tables import write_table
from hondarki_common.validation import dump_config, validate_config
from hondarki_lexicon.entries import Lexicon

ARRAYS_FILE = "arrays.npz"
RULE_COUNTS_FILE = "rules.tsv"
MAX_ARRAY_BYTES = 2 << 30
DEFAULT_DECODER_CONFIG = DecoderConfig(lm_weight=17.0, beam=16.0, acoustic_lookahead=1.5)
_MIXTURE_ARRAY_NAMES = [field.name for field in fields(GaussianMixtures)]


@dataclass(frozen=True)
class GmmModel:
    feature_config: FeatureConfig
    projection: np.ndarray
    """Maps spliced cepstra to features: deltas, or LDA and MLLT."""
    topology: Topology
    mixtures: GaussianMixtures
    """The speaker-independent mixtures, for unadapted features."""
    pronunciation_model: PronunciationModel
    adapted_mixtures: GaussianMixtures | None = None
    """The same Gaussians, for features after a speaker's fMLLR transform."""
    decoder_config: DecoderConfig = DEFAULT_DECODER_CONFIG
    frame_seconds: float = FRAME_SHIFT_SECONDS

    def iter_segments(self, utterance: Utterance, after_seconds: float = -1.0) -> Iterator[Segment]:
        for start_frame, cepstra in self.feature_config.iter_speech_segments(utterance):
            if (start_seconds := (utterance.start or 0.0) + start_frame * self.frame_seconds) > after_seconds:
                yield Segment(start_seconds, cepstra)

    def encode_segment(self, segment: Segment) -> Segment:
        return segment

    def _compute_features(self, segments: Sequence[Segment]) -> list[np.ndarray]:
        return [
            splice_frames(cepstra) @ self.projection
            for cepstra in subtract_cepstral_mean([segment.frames for segment in segments])
        ]

    def compute_scores(self, segments: Sequence[Segment]) -> list[MixtureScores]:
        return [
            create_mixture_scores(self.mixtures.packed_parameters, features)
            for features in self._compute_features(segments)
        ]

    @cached_property
    def _fmllr_prior(self) -> TransformStatistics:
        return compute_fmllr_prior(self.adapted_mixtures or self.mixtures)

    def compute_adapted_scores(
        self, segments: Sequence[Segment], paths: Sequence[DecodedPath | None]
    ) -> list[MixtureScores] | None:
        if self.adapted_mixtures is None or not any(paths):
            return None
        segment_features = self._compute_features(segments)
        aligned_segments = [
            (features, path) for features, path in zip(segment_features, paths, strict=True) if path
        ]
        is_speech = np.concatenate(
            [path.nodes["symbol"] >> FLAG_BIT_COUNT != SILENCE_INDEX for _, path in aligned_segments]
        )
        frames = np.concatenate([features for features, _ in aligned_segments])[is_speech]
        states = np.concatenate([path.columns for _, path in aligned_segments])[is_speech]
        gaussian_indices = find_best_gaussians(self.mixtures.packed_parameters, frames, states)
        for is_last_iteration in (False, True):
            statistics = compute_fmllr_statistics(self.adapted_mixtures, frames, gaussian_indices)
            transform = estimate_transform(statistics.add_statistics(self._fmllr_prior))
            if not is_last_iteration:
                gaussian_indices = find_best_gaussians(
                    self.adapted_mixtures.packed_parameters, apply_fmllr_transform(frames, transform), states
                )
        return [
            create_mixture_scores(
                self.adapted_mixtures.packed_parameters, apply_fmllr_transform(features, transform)
            )
            for features in segment_features
        ]

    def save_model(
        self,
        output_directory: StrPath,
        provenance: dict[str, Any],
        dictionary: Lexicon | None = None,
        rule_counts: Sequence[RuleCount] = (),
    ) -> None:
        metadata = {
            "phones": self.topology.phones,
            "features": {"kind": "mfcc", **dump_config(self.feature_config)},
            "states": len(self.mixtures.offsets) - 1,
            "gaussians": len(self.mixtures.weights),
            "search": dump_config(self.decoder_config),
            "provenance": provenance,
        }
        arrays: dict[str, Any] = {
            "columns": self.topology.columns,
            "stay_costs": self.topology.self_loop_costs,
            "leave_costs": self.topology.forward_costs,
            "projection": self.projection,
        }
        for prefix, mixtures in (("", self.mixtures), ("adapted_", self.adapted_mixtures)):
            if mixtures:
                arrays |= {prefix + name: getattr(mixtures, name) for name in _MIXTURE_ARRAY_NAMES}
        with write_model_directory(
            output_directory, "gmm", metadata, self.pronunciation_model, dictionary
        ) as model_directory:
            np.savez(model_directory / ARRAYS_FILE, **arrays)
            if rule_counts:
                rows = (
                    (*rule_count, round(rule_count.applied / rule_count.possible, 3))
                    for rule_count in rule_counts
                )
                write_table(model_directory / RULE_COUNTS_FILE, [*RuleCount._fields, "probability"], rows)


def load_from_directory(
    model_directory: Path, metadata: dict[str, Any], pronunciation_model: PronunciationModel
) -> GmmModel:
    with np.load(model_directory / ARRAYS_FILE) as archive:
        if sum(member.file_size for member in archive.zip.infolist()) > MAX_ARRAY_BYTES:
            raise ValueError(f"its arrays take over {MAX_ARRAY_BYTES >> 30} GiB")
        arrays = dict(archive)

    def build_mixtures(prefix: str) -> GaussianMixtures:
        return GaussianMixtures(*(arrays[prefix + name] for name in _MIXTURE_ARRAY_NAMES))

    feature_metadata, metadata_path = metadata["features"], model_directory / METADATA_FILE
    model = GmmModel(
        validate_config(
            FeatureConfig, {name: feature_metadata[name] for name in ("rate", "size")}, metadata_path
        ),
        arrays["projection"],
        Topology(tuple(metadata["phones"]), arrays["columns"], arrays["stay_costs"], arrays["leave_costs"]),
        build_mixtures(""),
        pronunciation_model,
        build_mixtures("adapted_") if any(name.startswith("adapted_") for name in arrays) else None,
        validate_config(DecoderConfig, metadata["search"], metadata_path),
    )
    with np.errstate(all="ignore"):
        _validate_model_arrays(model)
    return model


def _validate_model_arrays(model: GmmModel) -> None:
    """Reject inconsistent arrays, because the Numba kernels do no bounds checking."""
    topology, (input_dimension, feature_dimension) = model.topology, model.projection.shape
    state_count, phone_count = len(topology.self_loop_costs), len(topology.phones)
    is_valid = (
        input_dimension == model.feature_config.size * (2 * SPLICE_CONTEXT_FRAMES + 1)
        and all(
            array.dtype == np.float32 and np.isfinite(array).all()
            for array in (model.projection, topology.self_loop_costs, topology.forward_costs)
        )
        and topology.self_loop_costs.shape == topology.forward_costs.shape == (state_count,)
        and topology.columns.dtype == np.int16
        and topology.columns.shape[-1] <= 8
        and topology.columns.shape[:-1]
        in ((phone_count, 1, 1, 1), (phone_count, WORD_POSITION_MASK + 1, phone_count, phone_count))
        and 0 <= topology.columns.min() <= topology.columns.max() < state_count
        and all(
            np.array_equal(mixtures.offsets, model.mixtures.offsets)
            and mixtures.offsets.shape == (state_count + 1,)
            and mixtures.offsets.dtype == np.int32
            and {mixtures.weights.dtype.kind, mixtures.means.dtype.kind, mixtures.variances.dtype.kind}
            == {"f"}
            and mixtures.offsets[0] == 0
            and np.diff(mixtures.offsets).min() > 0
            and mixtures.means.shape == mixtures.variances.shape == (mixtures.offsets[-1], feature_dimension)
            and mixtures.weights.shape == (mixtures.offsets[-1],)
            and np.isfinite(mixtures.packed_parameters.terms).all()
            and np.isfinite(mixtures.packed_parameters.constants).all()
            for mixtures in (model.mixtures, model.adapted_mixtures)
            if mixtures
        )
    )
    if not is_valid:
        raise ValueError(
            f"{ARRAYS_FILE} has invalid shapes, dtypes or values "
            f"for {phone_count} phones and {state_count} states"
        )
