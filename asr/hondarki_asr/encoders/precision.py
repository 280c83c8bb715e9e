"""Linear layers in the numeric precision with the fastest matrix multiplication on this machine."""

import hashlib
import os
import platform
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import torch
from torch import Tensor, nn
from torch.nn import functional

from hondarki_common.cache import read_cache_file, write_cache_file
from hondarki_common.errors import create_unknown_name_error

PRECISIONS = ("float32", "bfloat16", "int8")


def get_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


@contextmanager
def limit_torch_threads(thread_count: int | None) -> Iterator[None]:
    """Set PyTorch's intra-op `thread_count` for this thread and for threads started inside the context."""
    previous_thread_count = torch.get_num_threads()
    torch.set_num_threads(thread_count or previous_thread_count)
    try:
        yield
    finally:
        torch.set_num_threads(previous_thread_count)


def _quantize_rows(rows: Tensor) -> tuple[Tensor, Tensor]:
    """Return `rows` quantized to int8, and each row's dequantization scale."""
    scales = rows.abs().amax(dim=-1, keepdim=True).clamp_(min=1e-8) / 127
    return (rows / scales).round_().to(torch.int8), scales


class FrozenLinear(nn.Module):
    """A pretrained linear layer with float32 input and output, which multiplies in `precision`."""

    weight: Tensor
    scales: Tensor | None
    bias: Tensor

    def __init__(self, weight: Tensor, bias: Tensor | None, precision: str):
        super().__init__()
        self.precision = precision
        scales = None
        if precision == "int8":
            # Chunks of 128 rows fit in the CPU cache.
            chunks = [_quantize_rows(rows.float()) for rows in weight.split(128)]
            weight = torch.cat([chunk[0] for chunk in chunks])
            scales = torch.cat([chunk[1] for chunk in chunks])[:, 0]
        elif precision == "bfloat16":
            weight = weight.bfloat16()
        # For float32, weights keep their stored dtype and are upcast per call: turbo's would take 3 GB.
        self.register_buffer("weight", weight)
        self.register_buffer("scales", scales)
        self.register_buffer("bias", weight.new_zeros(len(weight)).float() if bias is None else bias.float())

    def forward(self, inputs: Tensor) -> Tensor:
        if self.scales is not None:
            rows, scales = _quantize_rows(inputs.flatten(0, -2))
            product = torch._int_mm(rows, self.weight.T).float().mul_(scales)
            return torch.addcmul(self.bias, product, self.scales, out=product).unflatten(0, inputs.shape[:-1])
        if self.precision == "bfloat16":
            return functional.linear(inputs.bfloat16(), self.weight).float().add_(self.bias)
        return functional.linear(inputs, self.weight.float(), self.bias)


def _benchmark_precision(precision: str) -> float:
    layer, inputs = FrozenLinear(torch.ones(512, 1024), None, precision), torch.ones(128, 1024)
    durations_seconds = []
    for _ in range(7):
        start_time = time.perf_counter()
        outputs = layer(inputs)
        durations_seconds.append(time.perf_counter() - start_time)
    # Some older CPUs overflow in int8 matrix multiplication.
    return min(durations_seconds) if abs(outputs[0, 0] - 1024) < 8 else float("inf")


@cache
def _rank_precisions() -> list[str]:
    """Return PRECISIONS, fastest first. Cached per machine, so timing noise cannot change transcripts."""
    machine_id = f"{platform.node()} {torch.__version__} {torch.backends.cpu.get_cpu_capability()}"
    entry_parts = "precision", f"{hashlib.sha256(machine_id.encode()).hexdigest()[:16]}.ranking"
    cached_ranking = (read_cache_file(*entry_parts) or b"").decode().split()
    if sorted(cached_ranking) == sorted(PRECISIONS):
        return cached_ranking
    with limit_torch_threads(1):
        ranking = sorted(PRECISIONS, key=_benchmark_precision)
    write_cache_file(" ".join(ranking).encode(), *entry_parts)
    return ranking


def select_fastest_precision(candidate_precisions: tuple[str, ...] = PRECISIONS) -> str:
    """Return the fastest of `candidate_precisions`, unless $HONDARKI_PRECISION selects one of them."""
    if requested_precision := os.environ.get("HONDARKI_PRECISION"):
        if requested_precision not in PRECISIONS:
            raise create_unknown_name_error("HONDARKI_PRECISION", requested_precision, PRECISIONS)
        if requested_precision in candidate_precisions:
            return requested_precision
    if get_device().type == "cuda":
        return "bfloat16" if torch.cuda.is_bf16_supported() else "float32"
    return min(candidate_precisions, key=_rank_precisions().index)
