"""Detects a document's format from its content, and calls that format's converter."""

import io
from os import PathLike

from hondarki_common.errors import HondarkiError

DOCUMENT_SUFFIXES = (".docx", ".rtf", ".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
UNSUPPORTED_DOCUMENT_SUFFIXES = (".doc", ".odt", ".pdf", ".pages", ".numbers")
MAX_UNCOMPRESSED_BYTES = 1 << 28

_RTF_SIGNATURES = (b"{\\rtf", b"\xef\xbb\xbf{\\rtf")
_ZIP_SIGNATURE = b"PK\x03\x04"
_COMPOUND_FILE_SIGNATURE = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"
_PDF_SIGNATURE = b"%PDF-"
DOCUMENT_SIGNATURES = (*_RTF_SIGNATURES, _ZIP_SIGNATURE, _COMPOUND_FILE_SIGNATURE, _PDF_SIGNATURE)
_REMEDY = "Save it as DOCX, XLSX or UTF-8 text."


def extract_document_text(raw_bytes: bytes, path: str | PathLike[str]) -> str:
    """Return the text of `raw_bytes`, which start with one of DOCUMENT_SIGNATURES."""
    try:
        match _detect_format(raw_bytes, path):
            case "RTF":
                from hondarki_common.documents.rtf import extract_rtf_text

                return extract_rtf_text(raw_bytes, path)
            case "DOCX":
                from hondarki_common.documents.word import extract_docx_text

                return extract_docx_text(raw_bytes)
            case "workbook":
                from hondarki_common.documents.workbooks import extract_workbook_text

                return extract_workbook_text(raw_bytes, path)
            case format_name:
                raise HondarkiError(f"this is {format_name}, which cannot be read. {_REMEDY}", path)
    except HondarkiError, MemoryError, ImportError, KeyboardInterrupt, SystemExit:
        raise
    # The parsers have no common exception class, and a panic in calamine is not an `Exception`.
    except BaseException as error:
        raise HondarkiError(f"this document is damaged ({str(error)[:100]}). {_REMEDY}", path) from None


def _detect_format(raw_bytes: bytes, path: str | PathLike[str]) -> str:
    if raw_bytes.startswith(_RTF_SIGNATURES):
        return "RTF"
    if raw_bytes.startswith(_PDF_SIGNATURE):
        return "a PDF file"
    if raw_bytes.startswith(_ZIP_SIGNATURE):
        return _detect_zip_format(raw_bytes, path)
    # A compound file names its streams in UTF-16.
    if "EncryptedPackage".encode("utf-16-le") in raw_bytes:
        return "a password-protected document"
    return "a Word 97-2003 (.doc) document" if "WordDocument".encode("utf-16-le") in raw_bytes else "workbook"


def _detect_zip_format(raw_bytes: bytes, path: str | PathLike[str]) -> str:
    from zipfile import BadZipFile, ZipFile

    with ZipFile(io.BytesIO(raw_bytes)) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_UNCOMPRESSED_BYTES:
            raise HondarkiError(
                f"a document may hold at most {MAX_UNCOMPRESSED_BYTES >> 20} MiB when uncompressed. "
                "Split it, or save it as UTF-8 text.",
                path,
            )
        # The checksums also verify the declared sizes.
        if damaged_member := archive.testzip():
            raise BadZipFile(f"wrong checksum for {damaged_member}")
        member_names = archive.namelist()
        media_type = archive.read("mimetype") if "mimetype" in member_names else b""
    if any(name.startswith("word/") for name in member_names):
        return "DOCX"
    if any(name.startswith("xl/") for name in member_names) or b".spreadsheet" in media_type:
        return "workbook"
    if b"opendocument.text" in media_type:
        return "an OpenDocument text (.odt) document"
    return "a Pages or Numbers document" if "Index/Document.iwa" in member_names else "a ZIP archive"
