"""Opening of FFmpeg containers, restricted to local data."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import av
from av.container import InputContainer

from hondarki_asr.audio.blocks import get_file_version
from hondarki_asr.audio.formats import FFMPEG_WHITELIST_OPTIONS, HEADERLESS_FORMAT_BY_SUFFIX
from hondarki_asr.audio.wav import read_wav_header
from hondarki_common.errors import HondarkiError
from hondarki_common.files import StrPath

_MIN_CACHED_SEEK_SECONDS, _MAX_CACHED_CONTAINERS = 120, 16
_container_cache: list[tuple[object, InputContainer]] = []
_CONTAINER_CACHE_LOCK = threading.Lock()
_FORMAT_BY_SIGNATURE = {b"fLaC": "flac", b"OggS": "ogg"}


@contextmanager
def open_container(path: StrPath) -> Iterator[InputContainer]:
    """Yield a container with its own file position. An FFmpeg error becomes a HondarkiError."""
    try:
        with Path(path).open("rb") as stream, _open_stream(stream, path) as container:
            yield container
    except av.FFmpegError as error:
        raise HondarkiError(
            f"this is damaged or is not audio ({error.strerror}). Export it again as WAV, FLAC or MP3.", path
        ) from None


def get_format_name(container: InputContainer) -> str:
    return container.format.name.partition(",")[0]


def _open_stream(stream: BinaryIO, path: StrPath) -> InputContainer:
    """Open `stream` with FFmpeg, which never receives `path` because it could interpret it as a URL."""
    wav_header = read_wav_header(stream)
    stream.seek(0)
    # An explicit format skips probing, which costs more than decoding a short clip.
    format_name = (
        "wav"
        if wav_header
        else _FORMAT_BY_SIGNATURE.get(stream.read(4))
        or HEADERLESS_FORMAT_BY_SUFFIX.get(Path(path).suffix.lower())
    )
    stream.seek(0)
    options = dict(FFMPEG_WHITELIST_OPTIONS)
    if wav_header:
        options |= {
            "probesize": "32",
            "ignore_length": str(int(wav_header.data_size > wav_header.declared_data_size)),
        }
    elif format_name in ("alaw", "mulaw"):
        options["sample_rate"] = "8000"
    return av.open(stream, "r", format_name, container_options=options)


@contextmanager
def acquire_cached_container(
    opened_container: InputContainer, path: StrPath, start: float
) -> Iterator[InputContainer]:
    """Yield a cached container for a distant MP3 seek, else `opened_container`.

    MP3 has no index, so a seek scans all preceding frames. A cached container keeps the index from that scan.
    """
    if opened_container.format.name != "mp3" or start < _MIN_CACHED_SEEK_SECONDS:
        yield opened_container
        return
    cache_key = get_file_version(path)
    with _CONTAINER_CACHE_LOCK:
        container = next(
            (
                _container_cache.pop(index)[1]
                for index, (entry_key, _) in enumerate(_container_cache)
                if entry_key == cache_key
            ),
            None,
        )
    if container is None:
        container = _open_stream(Path(path).open("rb"), path)  # noqa: SIM115 (it closes with the container)
    try:
        yield container
    finally:
        with _CONTAINER_CACHE_LOCK:
            _container_cache[:] = [*_container_cache, (cache_key, container)][-_MAX_CACHED_CONTAINERS:]
