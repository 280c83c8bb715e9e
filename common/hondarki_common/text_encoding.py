"""Decoding of plain text: UTF-8, UTF-16 or Windows-1252."""

import codecs
import re
from os import PathLike

from hondarki_common.errors import HondarkiError

_MOJIBAKE_PATTERN = re.compile("Ã(?![EO])|Â(?![A-Za-z])|â€|ï»¿|ÿ|[A-Za-z]±[A-Za-z]")
"""How UTF-8 text looks when it is read as Windows-1252. SÃO and Âme do not match."""


def decode_plain_text(raw_bytes: bytes, path: str | PathLike[str]) -> str:
    from charset_normalizer import from_bytes

    # Without `cp_isolation` a cp1252 ñ is misdecoded; without `threshold`, tables are rejected as noise.
    matches = from_bytes(raw_bytes, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=100)
    # Text in other encodings is practically never valid UTF-8, so prefer UTF-8 whatever its noise score.
    match = max(matches, key=lambda match: "utf_8" in match.could_be_from_charset, default=None)
    if match is None or "\0" in (text := str(match)):
        raise _create_byte_error(raw_bytes, path)
    if match.encoding == "cp1252" and _MOJIBAKE_PATTERN.search(text):
        raise _create_byte_error(raw_bytes, path)
    return text


def _create_byte_error(raw_bytes: bytes, path: str | PathLike[str]) -> HondarkiError:
    """Return an error that names the first invalid or null character."""
    encoding = "utf-16" if raw_bytes.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8"
    try:
        preceding_text, byte = raw_bytes.decode(encoding).partition("\0")[0], 0
    except UnicodeDecodeError as error:
        preceding_text, byte = (
            error.object[: error.start].decode(encoding, "replace"),
            error.object[error.start],
        )
    lines = re.split(r"\r\n?|\n", preceding_text)
    return HondarkiError(
        f"the byte 0x{byte:02X} in column {len(lines[-1]) + 1} is invalid, so this is damaged or is not "
        "a text file. Retype that character, and save the file as UTF-8.",
        path,
        len(lines),
    )
