"""Transcripts without tiers: text files, documents and table cells."""

from dataclasses import replace
from pathlib import Path

from hondarki_asr.corpus.utterances import Utterance
from hondarki_common.documents import DOCUMENT_SUFFIXES
from hondarki_common.errors import warn_with_names
from hondarki_common.files import read_text
from hondarki_common.tables import has_header


def read_plain_transcript(path: Path, recording_utterance: Utterance) -> list[Utterance]:
    """Return one utterance with the text of `path`, or with its text column if it is a table of turns."""
    text = read_text(path)
    if "\n" in text.strip() and (has_header(text, ["text"]) or has_header(text, ["dialect_text"])):
        from hondarki_lexicon.text.sentences import parse_table_transcripts

        if (transcripts := parse_table_transcripts(text, path)) is not None:
            text = "\n".join(transcripts)
    return [replace(recording_utterance, text=normalize_transcript_whitespace(text))]


def exclude_documents(sidecar_paths: list[Path]) -> list[Path]:
    """Prefer text and tier files: a document beside one of them usually holds notes or an edited copy."""
    preferred_paths = [path for path in sidecar_paths if path.suffix.lower() not in DOCUMENT_SUFFIXES]
    if preferred_paths:
        warn_with_names(
            f"Documents not read, since {preferred_paths[0].name} is the transcript",
            [str(path) for path in sidecar_paths if path not in preferred_paths],
        )
    return preferred_paths or sidecar_paths


def normalize_transcript_whitespace(text: str) -> str:
    """Collapse whitespace. Line breaks and tabs are kept if they may delimit a label, id or timestamp."""
    text = text.strip()
    if "\n" in text or "\t" in text:
        from hondarki_lexicon.text.speech import find_non_speech_spans

        multiline_text = "\n".join(
            "\t".join(" ".join(cell.split()) for cell in line.strip().split("\t"))
            for line in text.split("\n")
            if line.strip()
        )
        if find_non_speech_spans(multiline_text):
            return multiline_text
    return " ".join(text.split())
