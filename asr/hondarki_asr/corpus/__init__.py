"""Readers that convert each supported corpus layout to a list of utterances."""

from hondarki_asr.corpus.diagnostics import Diagnostics
from hondarki_asr.corpus.manifest import write_corpus
from hondarki_asr.corpus.reader import collect_utterances, is_corpus, read_corpus, scan_corpus, select_channel
from hondarki_asr.corpus.utterances import (
    Utterance,
    open_recording_path,
    read_utterance_samples,
    run_scp_command,
    stream_utterance_samples,
)

__all__ = [
    "Diagnostics",
    "Utterance",
    "collect_utterances",
    "is_corpus",
    "open_recording_path",
    "read_corpus",
    "read_utterance_samples",
    "run_scp_command",
    "scan_corpus",
    "select_channel",
    "stream_utterance_samples",
    "write_corpus",
]
