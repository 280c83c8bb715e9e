"""Audio, corpora, features, acoustic models, graphs, decoding and scoring."""

import os

# onnxruntime otherwise contacts a telemetry service and writes a device id on import. Every process that
# loads it, workers included, imports this package first.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
