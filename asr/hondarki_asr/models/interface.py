"""The protocol that every acoustic model implements."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, Protocol

import numpy as np

from hondarki_asr.corpus import Utterance
from hondarki_asr.decoder.decodable import FrameScores
from hondarki_asr.decoder.nbest import DecodedPath, DecoderConfig
from hondarki_asr.fst.topology import Topology
from hondarki_asr.pronunciation.model import PronunciationModel


class Segment(NamedTuple):
    """A time range of a recording that is decoded as a unit."""

    start_seconds: float
    frames: np.ndarray
    """After `encode_segment`: the model-specific input to `compute_scores`, one row per frame."""


class AcousticModel(Protocol):
    topology: Topology
    frame_seconds: float
    decoder_config: DecoderConfig
    """The decoder settings tuned for this model."""
    pronunciation_model: PronunciationModel

    def iter_segments(self, utterance: Utterance, after_seconds: float = -1.0) -> Iterator[Segment]:
        """Yield the speech segments that start after `after_seconds`, in bounded memory."""

    def encode_segment(self, segment: Segment) -> Segment | None:
        """Run the expensive per-segment computation, on any thread. Return None if there is no speech."""

    def compute_scores(self, segments: Sequence[Segment]) -> Sequence[FrameScores]:
        """Return the frame scores of `segments`, which must have one speaker."""

    def compute_adapted_scores(
        self, segments: Sequence[Segment], paths: Sequence[DecodedPath | None]
    ) -> Sequence[FrameScores] | None:
        """Return speaker-adapted scores given first-pass `paths`, or None if the model has no adaptation."""
