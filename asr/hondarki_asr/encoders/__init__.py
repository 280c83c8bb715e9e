"""Pretrained speech encoders on PyTorch."""

import os
from importlib.util import find_spec

from hondarki_common.errors import HondarkiError

if not all(map(find_spec, ("torch", "safetensors", "huggingface_hub"))):
    raise HondarkiError(
        "neural models, the presets among them, need PyTorch. Install Hondarki with its `neural` extra: "
        'pip install ".[neural]"'
    )

# By default, PyTorch's idle threads busy-wait for a long time, which is very slow under CPU contention.
if "OMP_WAIT_POLICY" not in os.environ:
    os.environ.setdefault("GOMP_SPINCOUNT", "3000")

# PyTorch caches kernels for 1,024 input shapes. Segment lengths vary, so memory use would grow for hours.
for _variable_name in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
    os.environ.setdefault(_variable_name, "64")
