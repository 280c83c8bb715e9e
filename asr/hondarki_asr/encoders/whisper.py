"""Whisper's encoder for variable-length input, loaded directly from its safetensors file.

The transformers package requires 30 s of input and takes seconds to import, so the layers are defined here.
"""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from safetensors import SafetensorError, safe_open
from torch import Tensor, nn
from torch.nn import functional

from hondarki_asr.encoders.padding import PaddingClusters
from hondarki_asr.encoders.precision import FrozenLinear
from hondarki_common.errors import HondarkiError
from hondarki_common.files import read_json
from hondarki_common.memory import get_memory_limit

SAMPLE_RATE = 16000
HOP_LENGTH = 160
FRAME_SECONDS = 0.02
MAX_INPUT_SECONDS = 30


@cache
def _build_mel_filters(mel_bin_count: int) -> Tensor:
    """Return Slaney's triangular filters: linear below 1 kHz, logarithmic above, each of unit area."""
    log_step = np.log(6.4) / 27
    edges_mel = np.linspace(0, 15 + np.log(SAMPLE_RATE / 2 / 1000) / log_step, mel_bin_count + 2)
    edges_hz = np.where(edges_mel < 15, edges_mel * 200 / 3, 1000 * np.exp(log_step * (edges_mel - 15)))
    frequencies_hz = np.linspace(0, SAMPLE_RATE / 2, 201)
    filters = [
        np.interp(frequencies_hz, edges_hz[bin_index : bin_index + 3], [0, 1, 0])
        for bin_index in range(mel_bin_count)
    ]
    return torch.from_numpy(np.array(filters) * 2 / (edges_hz[2:] - edges_hz[:-2])[:, None]).float()


def compute_log_mel(samples: np.ndarray, mel_bin_count: int) -> Tensor:
    """Return Whisper's input for 16 kHz `samples`, of shape [mel_bin_count, one frame per 10 ms]."""
    waveform = torch.from_numpy(np.pad(samples.astype(np.float32), (0, max(0, 400 - len(samples)))))
    spectrum = torch.stft(waveform, 400, HOP_LENGTH, window=torch.hann_window(400), return_complex=True)
    spectrum = spectrum[:, :-1]
    log_mel = (_build_mel_filters(mel_bin_count) @ spectrum.abs().square()).clamp(min=1e-10).log10()
    return (torch.maximum(log_mel, log_mel.max() - 8) + 4) / 4


def _open_tensor_file(path: Path) -> safe_open:
    # mmap is faster, but each live tensor then holds a mapping of the whole file, which a limit counts.
    return safe_open(path, "pt", backend="mmap" if get_memory_limit() is None else "pread")


class WhisperWeights:
    """A Whisper checkpoint in Hugging Face's layout, read one tensor at a time."""

    def __init__(self, directory: Path):
        self.directory = directory
        self.config = read_json(directory / "config.json")
        self.tensor_locations: dict[str, tuple[Path, str]] = {}
        for path in sorted(directory.glob("model*.safetensors")):
            try:
                with _open_tensor_file(path) as tensor_file:
                    self.tensor_locations |= {
                        name.removeprefix("model."): (path, name)
                        for name in tensor_file.keys()  # noqa: SIM118
                    }
            except SafetensorError as error:
                raise HondarkiError(
                    f"this file is damaged ({error}). Delete it, and fetch it again.", path
                ) from None

    def __getitem__(self, tensor_name: str) -> Tensor:
        # Remapping the file for each tensor releases its pages once the tensor is converted.
        path, stored_name = self.tensor_locations[tensor_name]
        with _open_tensor_file(path) as tensor_file:
            return tensor_file.get_tensor(stored_name)

    def load_linear(self, layer_names: list[str], precision: str | None) -> nn.Module:
        """Concatenate `layer_names` into one linear layer, which is trainable if `precision` is None."""
        weights = [self[f"{name}.weight"] for name in layer_names]
        biases = [
            self[f"{name}.bias"] if f"{name}.bias" in self.tensor_locations else weight.new_zeros(len(weight))
            for name, weight in zip(layer_names, weights, strict=True)
        ]
        weight, bias = torch.cat(weights), torch.cat(biases)
        if precision:
            return FrozenLinear(weight, bias, precision)
        layer = nn.Linear(weight.shape[1], weight.shape[0], device="meta")
        layer.load_state_dict({"weight": weight.float(), "bias": bias.float()}, assign=True)
        return layer

    def load_module(self, module: nn.Module, layer_name: str) -> nn.Module:
        module.load_state_dict({name: self[f"{layer_name}.{name}"] for name in ("weight", "bias")})
        return module.requires_grad_(False)


def compute_attention(
    queries: Tensor, keys: Tensor, values: Tensor, head_count: int, mask: Tensor | None = None
) -> Tensor:
    """Compute multi-head attention over tensors of shape [batch, time, model_dim]."""
    head_inputs = [
        tensor.unflatten(-1, (head_count, -1)).transpose(1, 2) for tensor in (queries, keys, values)
    ]
    head_outputs = functional.scaled_dot_product_attention(*head_inputs, attn_mask=mask)  # type: ignore[misc]
    return head_outputs.transpose(1, 2).flatten(2)


class TransformerBlock(nn.Module):
    """One transformer layer."""

    def __init__(self, weights: WhisperWeights, layer_name: str, head_count: int, precision: str | None):
        super().__init__()
        model_dim = weights.config["d_model"]
        self.head_count = head_count
        self.attention_norm = weights.load_module(
            nn.LayerNorm(model_dim), f"{layer_name}.self_attn_layer_norm"
        )
        self.qkv = weights.load_linear(
            [f"{layer_name}.self_attn.{prefix}_proj" for prefix in "qkv"], precision
        )
        self.attention_output = weights.load_linear([f"{layer_name}.self_attn.out_proj"], precision)
        self.feed_forward_norm = weights.load_module(
            nn.LayerNorm(model_dim), f"{layer_name}.final_layer_norm"
        )
        self.up_projection = weights.load_linear([f"{layer_name}.fc1"], precision)
        self.down_projection = weights.load_linear([f"{layer_name}.fc2"], precision)

    def apply_feed_forward(self, hidden: Tensor) -> Tensor:
        return hidden + self.down_projection(
            functional.gelu(self.up_projection(self.feed_forward_norm(hidden)))
        )

    def forward(self, hidden: Tensor, mask: Tensor | None = None) -> Tensor:
        queries, keys, values = self.qkv(self.attention_norm(hidden)).chunk(3, dim=-1)
        return self.apply_feed_forward(
            hidden + self.attention_output(compute_attention(queries, keys, values, self.head_count, mask))
        )


class EncoderOutput(NamedTuple):
    states: Tensor
    """[the clip's frames followed by the padding representatives, layers, model_dim]"""
    frame_count: int
    """Number of frames in `states` that belong to the clip."""
    attention_bias: Tensor
    """Log cluster sizes, to be added to the logits of any attention over `states`."""


class WhisperEncoder(nn.Module):
    """The first `layer_count` encoder layers, frozen."""

    position_embeddings: Tensor

    def __init__(self, weights: WhisperWeights, layer_count: int, precision: str):
        super().__init__()
        config = weights.config
        model_dim, self.mel_bin_count = config["d_model"], config["num_mel_bins"]
        self.conv1 = weights.load_module(
            nn.Conv1d(self.mel_bin_count, model_dim, 3, padding=1), "encoder.conv1"
        )
        self.conv2 = weights.load_module(
            nn.Conv1d(model_dim, model_dim, 3, stride=2, padding=1), "encoder.conv2"
        )
        self.register_buffer("position_embeddings", weights["encoder.embed_positions.weight"].float())
        self.blocks = nn.ModuleList(
            TransformerBlock(weights, f"encoder.layers.{index}", config["encoder_attention_heads"], precision)
            for index in range(layer_count)
        )

    @torch.no_grad()
    def forward(
        self, samples: np.ndarray, layer_indices: list[int], padding: PaddingClusters | None
    ) -> EncoderOutput:
        """Return the outputs of the 1-based `layer_indices`. If `padding` is None, all 30 s are computed."""
        frame_count = min(-(-len(samples) // (2 * HOP_LENGTH)), len(self.position_embeddings))
        # From a few frames after the clip onward, the convolution output is constant.
        log_mel = compute_log_mel(
            np.pad(samples, (0, 2 * HOP_LENGTH * (frame_count + 8) - len(samples))), self.mel_bin_count
        )
        convolution_output = functional.gelu(
            self.conv2(functional.gelu(self.conv1(log_mel[None].to(self.position_embeddings.device))))
        )
        padding_positions = np.arange(frame_count, len(self.position_embeddings))
        padding_positions, cluster_sizes = (
            padding.select_representatives(frame_count)
            if padding
            else (padding_positions, np.ones(len(padding_positions)))
        )
        positions = np.append(np.arange(frame_count), padding_positions)
        hidden = (
            convolution_output[0].T[np.minimum(positions, frame_count + 4)]
            + self.position_embeddings[positions]
        )[None]
        attention_bias = hidden.new_tensor(np.append(np.zeros(frame_count), np.log(cluster_sizes)))[
            None, None, None
        ]
        output_by_layer = {0: hidden}
        for layer_index, block in enumerate(self.blocks[: max(layer_indices)], 1):
            hidden = block(hidden, attention_bias)
            if layer_index in layer_indices:
                output_by_layer[layer_index] = hidden
        return EncoderOutput(
            torch.stack([output_by_layer[index][0] for index in layer_indices], dim=1),
            frame_count,
            attention_bias,
        )

    def estimate_padding_clusters(self, samples: np.ndarray) -> PaddingClusters:
        """Cluster the positions by their states for the first second of `samples` (any speech)."""
        layer_count = len(self.blocks)
        layer_indices = list(range(layer_count, 0, -max(layer_count // 8, 1)))
        states = self(samples[:SAMPLE_RATE], layer_indices, None).states
        return PaddingClusters.from_states(
            functional.layer_norm(states, states.shape[-1:]).flatten(1).cpu().numpy()
        )
