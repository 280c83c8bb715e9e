"""The CTC implementation of the acoustic model interface, and its serialization to a model directory."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
import torch
from pydantic import Field
from safetensors import SafetensorError
from safetensors.torch import load_file, save

from hondarki_asr.audio import Samples
from hondarki_asr.corpus import Utterance
from hondarki_asr.ctc.calibration import CalibrationConfig
from hondarki_asr.ctc.decoder_fusion import apply_decoder_fusion, decode_ctc_greedy
from hondarki_asr.ctc.head import CtcHead, CtcNetwork
from hondarki_asr.ctc.stored_keys import from_stored_key, to_stored_key
from hondarki_asr.decoder.nbest import DecodedPath, DecoderConfig
from hondarki_asr.encoders import whisper
from hondarki_asr.encoders.extractor import FeatureExtractor
from hondarki_asr.encoders.hub import resolve_encoder
from hondarki_asr.encoders.padding import PaddingClusters
from hondarki_asr.encoders.pins import EncoderPin, get_default_pin
from hondarki_asr.encoders.precision import get_device, select_fastest_precision
from hondarki_asr.encoders.whisper_decoder import WhisperDecoder
from hondarki_asr.fst.topology import build_ctc_topology
from hondarki_asr.models.interface import Segment
from hondarki_asr.models.store import METADATA_FILE, write_model_directory
from hondarki_asr.pronunciation.lookup import build_phone_index
from hondarki_asr.pronunciation.model import PronunciationModel
from hondarki_asr.segmentation.vad import iter_speech_segments
from hondarki_common.errors import logger
from hondarki_common.files import StrPath
from hondarki_common.validation import dump_config, validate_config
from hondarki_lexicon.entries import Lexicon

WEIGHTS_FILE = "weights.safetensors"
DEFAULT_DECODER_CONFIG = DecoderConfig(lm_weight=1.0, beam=14.0)
DEFAULT_CALIBRATION_CONFIG = CalibrationConfig(blank_penalty=1.0)
ALLOPHONES = {"B": "b", "D": "d", "G": "g", "j": "i", "w": "u"}
"""Allophones are not contrastive in Basque, so each shares the output of its phoneme."""
_WHISPER_BEAM_SIZE = 4

HiddenDim = Annotated[int, Field(ge=8, le=1024)]
LayerCount = Annotated[int, Field(ge=0, le=32)]


@dataclass(frozen=True)
class ArchitectureConfig:
    """The hyperparameters that determine the network's structure."""

    encoder: str | None
    layers: Annotated[list[LayerCount], Field(min_length=1, max_length=33)] = field(
        default_factory=lambda: [0]
    )
    """Indices of the frozen encoder layers whose outputs are the features."""
    tuned_layers: LayerCount = 0
    """Number of encoder layers above the last of `layers` that are fine-tuned with the head."""
    width: HiddenDim = 256
    blocks: LayerCount = 3
    kernel: Literal[3, 5, 7, 9, 11, 13, 15] = 7


class CtcModel:
    frame_seconds = whisper.FRAME_SECONDS

    def __init__(
        self,
        architecture_config: ArchitectureConfig,
        phones: Sequence[str],
        pronunciation_model: PronunciationModel,
        decoder_config: DecoderConfig = DEFAULT_DECODER_CONFIG,
        dropout: float = 0,
        calibration_config: CalibrationConfig = DEFAULT_CALIBRATION_CONFIG,
        encoder_pin: EncoderPin | None = None,
    ) -> None:
        """Create a model with an untrained head. The encoder is downloaded if needed, and loaded lazily."""
        self.architecture_config = architecture_config
        self.phones = tuple(phones)
        self.pronunciation_model = pronunciation_model
        self.decoder_config = decoder_config
        self.topology = build_ctc_topology(phones)
        self.phone_to_index = build_phone_index(self.topology, pronunciation_model)
        self.calibration_config = calibration_config
        self._mixing_matrix = calibration_config.build_mixing_matrix(self.phone_to_index)
        encoder_name = architecture_config.encoder
        self.feature_extractor = FeatureExtractor(
            resolve_encoder(encoder_name, encoder_pin) if encoder_name else None, architecture_config.layers
        )
        head_dimensions = (
            self.feature_extractor.feature_dim,
            architecture_config.width,
            architecture_config.blocks,
            architecture_config.kernel,
            len(phones) + 1,
        )
        trainable_layers = [
            self.feature_extractor.create_trainable_layer(layer_offset)
            for layer_offset in range(architecture_config.tuned_layers)
        ]
        head = CtcHead(len(architecture_config.layers), *head_dimensions, dropout)
        self.network = (
            CtcNetwork(head, trainable_layers, use_layer_norm=architecture_config.encoder is not None)
            .to(get_device())
            .eval()
        )
        self.whisper_decoder: WhisperDecoder | None = None

    def load_pretrained_modules(self) -> None:
        """Load the modules that `compute_log_posteriors` needs, before threads access them concurrently."""
        if self.architecture_config.encoder:
            _ = self.feature_extractor.encoder
        if self.calibration_config.fusion_weight:
            self.whisper_decoder = WhisperDecoder(
                self.feature_extractor.weights, select_fastest_precision()
            ).to(get_device())

    @torch.no_grad()
    def compute_log_posteriors(self, samples: Samples) -> np.ndarray:
        """Return an array of shape [frames, blank + phones] for at most 30 s of 16 kHz audio."""
        states, frame_count, attention_bias = self.feature_extractor(samples)
        scores = self.network(states[None, :frame_count])[0].cpu()
        if self.whisper_decoder and (phone_count := len(decode_ctc_greedy(scores))):
            decoder_hypotheses = self.whisper_decoder(
                states[:, -1], attention_bias, phone_count * 5 // 4 + 6, _WHISPER_BEAM_SIZE
            )
            scores = apply_decoder_fusion(
                scores, decoder_hypotheses, self.phone_to_index, self.calibration_config.fusion_weight
            )
        return scores.contiguous().numpy()

    def calibrate_scores(self, log_posteriors: np.ndarray) -> np.ndarray:
        """Apply the calibration's mixing matrix to `log_posteriors`, giving the decoder's log scores."""
        return np.log(np.maximum(np.exp(log_posteriors) @ self._mixing_matrix, 1e-30))

    def iter_segments(self, utterance: Utterance, after_seconds: float = -1.0) -> Iterator[Segment]:
        return (
            Segment(start_seconds, samples)
            for start_seconds, samples in iter_speech_segments(utterance, whisper.SAMPLE_RATE)
            if start_seconds > after_seconds
        )

    def encode_segment(self, segment: Segment) -> Segment | None:
        scores = self.compute_log_posteriors(segment.frames)
        return segment._replace(frames=self.calibrate_scores(scores)) if scores.argmax(-1).any() else None

    def compute_scores(self, segments: Sequence[Segment]) -> list[np.ndarray]:
        return [segment.frames for segment in segments]

    def compute_adapted_scores(
        self, segments: Sequence[Segment], paths: Sequence[DecodedPath | None]
    ) -> None:
        return None

    def save_model(
        self, output_directory: StrPath, provenance: dict[str, Any], dictionary: Lexicon | None = None
    ) -> None:
        metadata: dict[str, Any] = {
            "phones": self.phones,
            "design": dump_config(self.architecture_config),
            "tuning": dump_config(self.calibration_config),
            "search": dump_config(self.decoder_config),
            "provenance": provenance,
        }
        if encoder_source := self.feature_extractor.source:
            # Release 0.1 ignores this key, but would reject an unknown one in "design".
            metadata["encoder_pin"] = dump_config(encoder_source.pin)
        tensors = {
            to_stored_key(name): tensor.to("cpu", torch.float16)
            for name, tensor in self.network.state_dict().items()
        }
        if padding := self.feature_extractor.padding:
            tensors |= {
                f"padding.{name}": torch.from_numpy(array) for name, array in padding._asdict().items()
            }
        with write_model_directory(
            output_directory, "neural", metadata, self.pronunciation_model, dictionary
        ) as model_directory:
            (model_directory / WEIGHTS_FILE).write_bytes(
                save({name: tensor.contiguous() for name, tensor in tensors.items()})
            )


def _read_encoder_pin(
    encoder_name: str | None, metadata: dict[str, Any], metadata_path: Path
) -> EncoderPin | None:
    if not encoder_name:
        return None
    if "encoder_pin" in metadata:
        return validate_config(EncoderPin, metadata["encoder_pin"], metadata_path)
    if (default_pin := get_default_pin(encoder_name)) is None:
        logger.warning(
            "%s has no encoder_pin, so a change to the encoder '%s' cannot be detected. "
            "Train the model again to record one.",
            metadata_path,
            encoder_name,
        )
    return default_pin


def load_from_directory(
    model_directory: Path, metadata: dict[str, Any], pronunciation_model: PronunciationModel
) -> CtcModel:
    metadata_path = model_directory / METADATA_FILE
    architecture_config = validate_config(ArchitectureConfig, metadata["design"], metadata_path)
    decoder_config = validate_config(DecoderConfig, metadata["search"], metadata_path)
    calibration_config = validate_config(CalibrationConfig, metadata["tuning"], metadata_path)
    if (
        architecture_config.tuned_layers or calibration_config.fusion_weight
    ) and not architecture_config.encoder:
        raise ValueError(
            f"design.tuned_layers={architecture_config.tuned_layers} with "
            f"tuning.second_opinion={calibration_config.fusion_weight} requires design.encoder"
        )
    if calibration_config.fusion_weight and not pronunciation_model.is_basque:
        raise ValueError(
            f"tuning.second_opinion={calibration_config.fusion_weight} requires "
            "basque=true in pronunciation.json"
        )
    model = CtcModel(
        architecture_config,
        metadata["phones"],
        pronunciation_model,
        decoder_config,
        calibration_config=calibration_config,
        encoder_pin=_read_encoder_pin(architecture_config.encoder, metadata, metadata_path),
    )
    try:
        tensors = load_file(model_directory / WEIGHTS_FILE)
        if not all(tensor.isfinite().all() for tensor in tensors.values()):
            raise ValueError(f"the weights in {WEIGHTS_FILE} are not all finite numbers")
        if architecture_config.encoder:
            model.feature_extractor.padding = PaddingClusters(
                *(tensors.pop(f"padding.{field_name}").numpy() for field_name in PaddingClusters._fields)
            )
        model.network.load_state_dict({from_stored_key(key): tensor for key, tensor in tensors.items()})
        model.load_pretrained_modules()
    except (SafetensorError, RuntimeError) as error:
        raise ValueError(error) from error
    return model
