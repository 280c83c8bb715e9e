"""The body text of an RTF document, with tracked changes accepted."""

import re
from os import PathLike

from striprtf.striprtf import rtf_to_text

from hondarki_common.documents.rows import RowFormatter
from hondarki_common.text_encoding import decode_plain_text

# striprtf writes "|" for a cell boundary, and outputs deleted text, list numbers and link targets.
_REPLACEMENT_BY_CONTROL_WORD = {
    "trowd": r"{\uc0\u2}",
    "intbl": r"{\uc0\u2}",
    "cell": r"{\uc0\u31}",
    "row": r"{\uc0\u3}",
    "nestcell": r"\line ",
    "deleted": r"\*\deleted ",
    "listtext": r"\*\listtext ",
    "fldinst": r"\fldinst ",
}
_CONTROL_WORD_PATTERN = re.compile(rf"\\(?:\\|({'|'.join(_REPLACEMENT_BY_CONTROL_WORD)})(?![a-zA-Z0-9]) ?)")
_ROW_PATTERN = re.compile("\x02([^\x03]*+)(?:\x03|\\Z)")
_HYPHEN_TABLE = str.maketrans({"\xad": None, "\u2011": "-"})


def extract_rtf_text(raw_bytes: bytes, path: str | PathLike[str]) -> str:
    # WordPad ends a file with a null byte.
    source = decode_plain_text(raw_bytes.rstrip(b"\0"), path)
    unescaped_source = re.sub(r"\\[\\{}]", "", source)
    if unescaped_source.count("{") > unescaped_source.count("}"):
        raise ValueError("it ends before its closing brace")
    text = rtf_to_text(
        _CONTROL_WORD_PATTERN.sub(lambda match: _REPLACEMENT_BY_CONTROL_WORD.get(match[1], match[0]), source)
    )
    # RTF writes a character beyond U+FFFF as a surrogate pair.
    text = text.encode("utf-16", "surrogatepass").decode("utf-16").translate(_HYPHEN_TABLE)
    row_formatter = RowFormatter()

    def format_row(match: re.Match[str]) -> str:
        return (
            row_formatter.format_row(match[1].replace("\x02", "").removesuffix("\x1f").split("\x1f")) + "\n"
        )

    return _ROW_PATTERN.sub(format_row, text).replace("\x1f", "\t").replace("\x03", "\n")
