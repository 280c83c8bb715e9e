"""Training and adaptation of CTC models."""

import hondarki_asr.encoders  # noqa: F401 (it checks for PyTorch and configures its threads)
