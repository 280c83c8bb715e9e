"""Conversion of word processor documents and workbooks to plain text, with tables as tab-separated rows."""

from hondarki_common.documents.formats import (
    DOCUMENT_SIGNATURES,
    DOCUMENT_SUFFIXES,
    UNSUPPORTED_DOCUMENT_SUFFIXES,
    extract_document_text,
)

__all__ = [
    "DOCUMENT_SIGNATURES",
    "DOCUMENT_SUFFIXES",
    "UNSUPPORTED_DOCUMENT_SUFFIXES",
    "extract_document_text",
]
