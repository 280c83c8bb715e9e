"""Divides the CPU cores among concurrent speakers."""

from contextlib import AbstractContextManager, nullcontext
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from hondarki_asr.models.interface import AcousticModel


def limit_model_threads(
    model: AcousticModel, core_count: int, speaker_count: int
) -> AbstractContextManager[None]:
    """Limit a neural model's threads to the cores per speaker, since each speaker has its own thread."""
    if not model.topology.is_ctc:
        return nullcontext()
    from hondarki_asr.encoders.precision import limit_torch_threads

    return limit_torch_threads(max(core_count // max(speaker_count, 1), 1))
