"""Extraction of a recording from a Kaldi archive, which `wav.scp` addresses as ARCHIVE:OFFSET."""

import struct
from pathlib import Path

from hondarki_common.errors import HondarkiError

_RIFF_HEADER = struct.Struct("<4sI4s")
_BLOCK_BYTES = 1 << 20


def extract_archived_wav(location: str, output_path: Path) -> None:
    """Copy the WAV file at `location`, "ARCHIVE:OFFSET", to `output_path`."""
    archive_path, _, offset = location.rpartition(":")
    try:
        stream = Path(archive_path).open("rb")  # noqa: SIM115 (an error in writing is not the archive's)
    except OSError as error:
        raise HondarkiError(
            f"cannot read this archive ({error.strerror}). Check its path in wav.scp.", archive_path
        ) from None
    with stream, output_path.open("wb") as output_stream:
        stream.seek(min(int(offset), stream.seek(0, 2)))
        header = stream.read(_RIFF_HEADER.size).ljust(_RIFF_HEADER.size, b"\0")
        riff_id, riff_size, wave_id = _RIFF_HEADER.unpack(header)
        if (riff_id, wave_id) != (b"RIFF", b"WAVE"):
            raise HondarkiError(
                f"no WAV recording starts at byte {offset}. "
                "Write the archive and wav.scp again with Kaldi's wav-copy.",
                archive_path,
            )
        output_stream.write(header)
        remaining_size = riff_size - len(wave_id)
        while remaining_size > 0 and (block := stream.read(min(remaining_size, _BLOCK_BYTES))):
            remaining_size -= output_stream.write(block)
