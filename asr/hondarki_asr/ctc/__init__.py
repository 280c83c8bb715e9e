"""CTC phone models: a head on a Whisper encoder, or a small network trained from scratch."""

import hondarki_asr.encoders  # noqa: F401 (it checks for PyTorch and configures its threads)
