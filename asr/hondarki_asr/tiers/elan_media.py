"""The media files that an ELAN document links, and their time origins."""

import mimetypes
import re
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from itertools import takewhile
from operator import eq
from pathlib import Path, PurePosixPath
from typing import NamedTuple
from urllib.parse import unquote
from xml.etree.ElementTree import Element

from hondarki_common.paths import find_file


class LinkedRecording(NamedTuple):
    url: str
    path: Path | None
    """None if the file was not found."""
    is_audio: bool
    time_origin_ms: int
    extracted_from_url: str


def _iter_urls(descriptor: Element) -> Iterator[str]:
    return filter(None, (descriptor.get("RELATIVE_MEDIA_URL"), descriptor.get("MEDIA_URL")))


def _split_url(url: str) -> list[str]:
    """Return the components of `url` in reverse order, normalized to lowercase NFC for comparison."""
    return re.split(r"[/\\]", unicodedata.normalize("NFC", unquote(url)).lower())[::-1]


def _is_audio(descriptor: Element) -> bool:
    mime_type = descriptor.get("MIME_TYPE", "")
    if not mime_type.startswith(("audio", "video")):
        mime_type = mimetypes.guess_file_type(_split_url(descriptor.get("MEDIA_URL", ""))[0])[0] or ""
    return mime_type.startswith("audio")


def list_media_descriptors(root: Element) -> list[Element]:
    """Return the descriptors in document order, except that audio precedes video."""
    return sorted(root.iterfind("HEADER/MEDIA_DESCRIPTOR"), key=_is_audio, reverse=True)


def count_matching_components(descriptor: Element, audio_path: Path) -> int:
    """Return how many trailing components of `audio_path` equal those of one of the descriptor's URLs."""
    path_components = _split_url(audio_path.absolute().as_posix())
    url_matches = (map(eq, path_components, _split_url(url)) for url in _iter_urls(descriptor))
    return max((sum(takewhile(bool, matches)) for matches in url_matches), default=0)


def find_media_descriptor(root: Element, audio_path: Path | None) -> Element | None:
    """Return the descriptor that sets the time origin of `audio_path`.

    The order of preference is the longest common path suffix, the same stem, and then the first audio file.
    """

    def rank_descriptor(descriptor: Element) -> tuple[int, bool]:
        if audio_path is None:
            return 0, False
        stems = {PurePosixPath(_split_url(url)[0]).stem for url in _iter_urls(descriptor)}
        return count_matching_components(descriptor, audio_path), _split_url(audio_path.stem)[0] in stems

    return max(list_media_descriptors(root), key=rank_descriptor, default=None)


def get_time_origin_ms(descriptor: Element | None) -> int:
    """Return the offset in the recording, in milliseconds, at which ELAN's timeline starts."""
    return 0 if descriptor is None else int(descriptor.get("TIME_ORIGIN") or 0)


def find_media_file(descriptor: Element, document_path: Path) -> Path | None:
    """Return the linked file, at one of its URLs or else in the document's directory."""
    for url in _iter_urls(descriptor):
        url_path = re.sub("^file:(//)?", "", url)
        for candidate_name in (url_path, unquote(url_path), re.split(r"[/\\]", unquote(url_path))[-1]):
            with suppress(OSError):
                if (media_path := find_file(document_path.absolute().parent, candidate_name)).is_file():
                    return media_path
    return None


def list_linked_recordings(root: Element, document_path: Path) -> list[LinkedRecording]:
    return [
        LinkedRecording(
            descriptor.get("MEDIA_URL", ""),
            find_media_file(descriptor, document_path),
            _is_audio(descriptor),
            get_time_origin_ms(descriptor),
            descriptor.get("EXTRACTED_FROM", ""),
        )
        for descriptor in list_media_descriptors(root)
    ]
