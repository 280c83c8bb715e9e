"""Resumable CTC training loop over cached features."""

import math
from collections.abc import Callable, Collection, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from safetensors.torch import load, save
from torch import Tensor
from torch.nn import functional

from hondarki_asr.ctc.head import CtcNetwork
from hondarki_asr.ctc.loss import LabelSet, compute_ctc_loss
from hondarki_asr.encoders.precision import get_device, select_fastest_precision
from hondarki_common.checksums import read_verified_bytes, write_verified_bytes
from hondarki_common.errors import logger
from hondarki_common.progress import track_progress

_MAX_BATCH_FRAME_COUNT = 2000


class TrainingExample(NamedTuple):
    feature_path: Path
    labels: Sequence[LabelSet]


def _create_batches(frame_counts: np.ndarray, rng: np.random.Generator) -> list[list[int]]:
    """Return shuffled batches of example indices, bucketed by length to minimize padding."""
    batches: list[list[int]] = [[]]
    for index in np.argsort(frame_counts * rng.uniform(0.9, 1.1, len(frame_counts))).tolist():
        if batches[-1] and (len(batches[-1]) + 1) * frame_counts[index] > _MAX_BATCH_FRAME_COUNT:
            batches.append([])
        batches[-1].append(index)
    return [batches[index] for index in rng.permutation(len(batches))]


def _load_padded_batch(feature_paths: Sequence[Path], dtype: torch.dtype) -> tuple[Tensor, Tensor, list[int]]:
    feature_matrices = [torch.from_numpy(np.load(path, mmap_mode="c")) for path in feature_paths]
    frame_counts = [len(matrix) for matrix in feature_matrices]
    # Round up to a multiple of 16 frames, since each new shape triggers a compilation.
    padded_frame_count = -(-max(frame_counts) // 16) * 16
    features = torch.empty(
        len(feature_matrices), padded_frame_count, *feature_matrices[0].shape[1:], dtype=dtype
    )
    for row, matrix in zip(features, feature_matrices, strict=True):
        row[: len(matrix)], row[len(matrix) :] = matrix, 0
    valid_mask = (torch.arange(padded_frame_count) < torch.tensor(frame_counts)[:, None]).float()[..., None]
    return features.to(get_device()), valid_mask.to(get_device()), frame_counts


def _sample_time_masks(valid_mask: Tensor, mask_fraction: float) -> Tensor:
    """Return a mask of random three-frame spans that cover about `mask_fraction` of the frames."""
    span_centers = (torch.rand_like(valid_mask) < mask_fraction / 3).float().transpose(1, 2)
    return functional.max_pool1d(span_centers, 3, 1, 1).transpose(1, 2).bool()


@torch.no_grad()
def estimate_feature_std(network: CtcNetwork, examples: Sequence[TrainingExample]) -> None:
    """Set the head's input standard deviations from a sample of `examples`. Call it before training."""
    variances = []
    for example in examples[:: max(len(examples) // 100, 1)]:
        features, valid_mask, (frame_count,) = _load_padded_batch([example.feature_path], torch.float32)
        variances.append(
            network.compute_head_input(features, valid_mask)[0, :frame_count].var(0, correction=0)
        )
    network.head.feature_std.copy_(torch.stack(variances).mean(0).sqrt().clamp(min=0.01))


def _save_checkpoint(path: Path, network: CtcNetwork, optimizer: torch.optim.Optimizer, epoch: int) -> None:
    tensors = {f"network.{name}": tensor for name, tensor in network.state_dict().items()}
    for parameter_index, parameter_state in optimizer.state_dict()["state"].items():
        tensors |= {f"optimiser.{parameter_index}.{name}": tensor for name, tensor in parameter_state.items()}
    tensors["epoch"] = torch.tensor(epoch)
    write_verified_bytes(path, save({name: tensor.contiguous() for name, tensor in tensors.items()}))


def _load_checkpoint(path: Path, network: CtcNetwork, optimizer: torch.optim.Optimizer) -> int:
    """Return the number of completed epochs, which is 0 if the checkpoint is missing or damaged."""
    if (content := read_verified_bytes(path)) is None:
        return 0
    tensors = load(content)
    network.load_state_dict({name: tensors[f"network.{name}"] for name in network.state_dict()})
    optimizer_state: dict[int, dict[str, Tensor]] = {}
    for key, tensor in tensors.items():
        if key.startswith("optimiser."):
            _, parameter_index, name = key.split(".")
            optimizer_state.setdefault(int(parameter_index), {})[name] = tensor
    optimizer.load_state_dict(optimizer.state_dict() | {"state": optimizer_state})
    return int(tensors["epoch"])


def fit_network(
    network: CtcNetwork,
    examples: Sequence[TrainingExample],
    epoch_count: int,
    learning_rate: float = 2e-3,
    mask_fraction: float = 0.1,
    seed: int = 0,
    checkpoint_path: Path | None = None,
    relabel_examples: Callable[[int], Sequence[TrainingExample]] | None = None,
    relabel_epochs: Collection[int] = (),
) -> None:
    """Train `network` in place, resuming from `checkpoint_path` if it is intact.

    Before each epoch in `relabel_epochs`, `relabel_examples(epoch)` returns the same clips with updated
    labels. A resumed run repeats the latest call, which must return the same labels.
    """
    module_lr_scales = [(network.head, 1.0), (network.encoder_layers, 0.02)]
    optimizer = torch.optim.AdamW(
        [
            {"params": list(module.parameters()), "lr_scale": lr_scale}
            for module, lr_scale in module_lr_scales
        ],
        betas=(0.9, 0.98),
        weight_decay=0.05,
        fused=True,
    )
    start_epoch = _load_checkpoint(checkpoint_path, network, optimizer) if checkpoint_path else 0
    if start_epoch:
        logger.info("Resuming after epoch %d.", start_epoch)
    use_bfloat16 = select_fastest_precision(("float32", "bfloat16")) == "bfloat16"
    dtype = torch.bfloat16 if use_bfloat16 else torch.float32
    frame_counts = np.array([len(np.load(example.feature_path, mmap_mode="r")) for example in examples])
    for epoch in track_progress(range(start_epoch, epoch_count), "Training"):
        relabel_epoch = max(
            (candidate_epoch for candidate_epoch in relabel_epochs if candidate_epoch <= epoch), default=None
        )
        if relabel_examples and relabel_epoch is not None and epoch in (relabel_epoch, start_epoch):
            network.eval()
            examples = relabel_examples(relabel_epoch)
        network.train()
        torch.manual_seed(seed * 100_003 + epoch)
        batches = _create_batches(frame_counts, np.random.default_rng([seed, epoch]))
        total_loss = 0.0
        for step, batch in enumerate(batches):
            progress_fraction = (epoch + (step + 0.5) / len(batches)) / epoch_count
            for parameter_group in optimizer.param_groups:
                parameter_group["lr"] = (
                    learning_rate
                    * parameter_group["lr_scale"]
                    * min(progress_fraction / 0.05, math.cos(progress_fraction * math.pi / 2) ** 2)
                )
            features, valid_mask, batch_frame_counts = _load_padded_batch(
                [examples[index].feature_path for index in batch], dtype
            )
            with torch.autocast(get_device().type, torch.bfloat16, enabled=use_bfloat16):
                log_posteriors = network(features, valid_mask, _sample_time_masks(valid_mask, mask_fraction))
            loss = compute_ctc_loss(
                log_posteriors, batch_frame_counts, [examples[index].labels for index in batch]
            )
            optimizer.zero_grad()
            (loss / sum(batch_frame_counts)).backward()
            torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
            optimizer.step()
            total_loss += loss.item()
        phone_count = sum(len(example.labels) for example in examples)
        logger.info(
            "Epoch %d of %d: loss %.3f per phone.", epoch + 1, epoch_count, total_loss / max(phone_count, 1)
        )
        if checkpoint_path:
            _save_checkpoint(checkpoint_path, network, optimizer, epoch + 1)
    network.eval()
