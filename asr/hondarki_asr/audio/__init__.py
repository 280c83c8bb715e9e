"""Decoding of common audio and video formats to mono samples, in memory or as a stream of blocks."""

from hondarki_asr.audio.blocks import SUPPORTED_SAMPLE_RATES, Samples, TruncatedAudioError
from hondarki_asr.audio.formats import AUDIO_SUFFIXES
from hondarki_asr.audio.reader import (
    read_audio,
    read_audio_info,
    stream_audio,
    stream_native_audio,
)
from hondarki_asr.audio.resampling import resample_audio
from hondarki_asr.audio.wav import write_wav

__all__ = [
    "AUDIO_SUFFIXES",
    "SUPPORTED_SAMPLE_RATES",
    "Samples",
    "TruncatedAudioError",
    "read_audio",
    "read_audio_info",
    "resample_audio",
    "stream_audio",
    "stream_native_audio",
    "write_wav",
]
