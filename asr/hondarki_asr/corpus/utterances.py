"""The `Utterance` record and the functions that read its audio samples."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

from hondarki_asr.audio import Samples, read_audio, stream_audio
from hondarki_asr.corpus.wav_archives import extract_archived_wav
from hondarki_common.errors import HondarkiError

ARCHIVE_OFFSET_PATTERN = re.compile(r"(:\d+)?(\[[\d:,]*\])?$")
"""Matches the optional byte offset and range after the file name in a `feats.scp` entry."""


@dataclass(frozen=True, slots=True)
class Utterance:
    id: str
    audio: Path | None = None
    """None if a Kaldi directory provides only a command, an archive entry or features."""
    text: str = ""
    speaker: str = ""
    """If the corpus names no speaker, the readers set this to `id`."""
    area: str = ""
    dialect_text: str = ""
    start: float | None = None
    end: float | None = None
    """In seconds, like `start`."""
    features: str | None = None
    """From `feats.scp`: "ARK:OFFSET", or a command that ends in "|" if the user allowed commands."""
    command: str | None = None
    """From `wav.scp`: "ARK:OFFSET", or a command that ends in "|" if the user allowed commands."""
    channel: int | None = None
    """0-based index. If None, the channels are mixed."""
    recording: str = field(default="", compare=False)
    """The recording id in a `segments` or STM file, which other recognizers' outputs also use."""
    nist_file: str = field(default="", compare=False)
    nist_channel: str = field(default="", compare=False)
    """From Kaldi's `reco2file_and_channel`: the names in STM and CTM files. They select no audio."""

    @property
    def channel_name(self) -> str | None:
        """Return the channel as STM and CTM files name it, or None for a downmix."""
        # With `nist_channel`, wav.scp has usually extracted that channel, so its index is 0.
        if not self.channel:
            return self.nist_channel or (None if self.channel is None else "1")
        return "B" if self.channel == 1 and self.nist_channel.isalpha() else str(self.channel + 1)

    @property
    def archive_path(self) -> Path | None:
        """Return the ark file that `features`, or else `command`, refers to, if any."""
        return _parse_archive_path(self.features) or _parse_archive_path(self.command)


def _parse_archive_path(scp_value: str | None) -> Path | None:
    if not scp_value or scp_value.endswith("|"):
        return None
    return Path(ARCHIVE_OFFSET_PATTERN.sub("", scp_value))


def list_referenced_files(utterances: Iterable[Utterance]) -> list[Path]:
    """Return the audio and archive paths of `utterances`, without duplicates."""
    return list(
        dict.fromkeys(
            path
            for utterance in utterances
            for path in (utterance.audio, utterance.archive_path, _parse_archive_path(utterance.command))
            if path
        )
    )


def read_utterance_samples(utterance: Utterance, sample_rate: int) -> Samples:
    with open_recording_path(utterance) as path:
        return read_audio(path, sample_rate, utterance.start, utterance.end, utterance.channel)


def stream_utterance_samples(utterance: Utterance, sample_rate: int) -> Iterator[Samples]:
    """Yield the same samples as `read_utterance_samples`, in blocks of a few seconds."""
    with open_recording_path(utterance) as path:
        yield from stream_audio(path, sample_rate, utterance.channel, utterance.start, utterance.end)


def run_scp_command(command: str) -> bytes:
    """Run a command from an scp file. The readers accept commands only with `allow_commands`."""
    import subprocess

    process = subprocess.run(
        command.removesuffix("|"), shell=True, stdin=subprocess.DEVNULL, capture_output=True, check=False
    )
    if process.returncode:
        reason = process.stderr.decode(errors="replace").strip()[-300:] or f"exit status {process.returncode}"
        raise HondarkiError(f"the command '{command}' failed ({reason}). Correct it in the scp file.")
    return process.stdout


# Consecutive segments share a recording.
_run_scp_command_cached = lru_cache(maxsize=1)(run_scp_command)


@contextmanager
def open_recording_path(utterance: Utterance) -> Iterator[Path]:
    """Yield the path of the audio file. A command's output or archive entry is a temporary file."""
    if utterance.audio is not None:
        yield utterance.audio
    elif utterance.command is not None:
        import tempfile

        run_command = run_scp_command if utterance.start is None else _run_scp_command_cached
        with tempfile.TemporaryDirectory(prefix="hondarki-") as temporary_directory:
            path = Path(temporary_directory, "output")
            if utterance.command.endswith("|"):
                path.write_bytes(run_command(utterance.command))
                source_name = f"the output of '{utterance.command}'"
            else:
                extract_archived_wav(source_name := utterance.command, path)
            try:
                yield path
            except HondarkiError as error:
                raise HondarkiError(str(error).replace(str(path), source_name)) from None
    else:
        raise HondarkiError(f"'{utterance.id}' has features but no audio. Add its recording to wav.scp.")
