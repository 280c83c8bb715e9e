"""Sentence readers for plain text, transcripts, corpus tables and CoNLL-U."""

from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

from hondarki.annotation.io.conllu import is_conllu, parse_unannotated_conllu, read_conllu, read_entity_jsonl
from hondarki.annotation.tokenizer import split_pretokenized, split_sentences
from hondarki.annotation.types import Sentence, Word
from hondarki_asr.tiers.subtitles import SUBTITLE_SUFFIXES, read_subtitle_lines
from hondarki_common.errors import HondarkiError
from hondarki_common.files import StrPath, read_text
from hondarki_common.progress import track_progress
from hondarki_common.tables import has_header, parse_table

MAX_LINE_CHARACTERS = 5_000_000
_TABLE_HEADERS = [
    (key_column, text_column) for key_column in ("id", "audio") for text_column in ("text", "dialect_text")
]


def read_annotated_sentences(path: StrPath) -> list[Sentence]:
    """Read `path` as JSON Lines if its suffix is .jsonl or .json, and otherwise as CoNLL-U."""
    return (read_entity_jsonl if _get_format_suffix(path) in (".jsonl", ".json") else read_conllu)(path)


def _get_format_suffix(path: StrPath) -> str:
    return Path(Path(path).name.lower().removesuffix(".gz")).suffix


def read_file_sentences(
    path: Path, is_tokenized: bool = False, skipped_steps: Collection[str] = ()
) -> Iterable[Sentence]:
    """Return the unannotated sentences of `path`. CoNLL-U keeps the MISC keys of `skipped_steps`."""
    if _get_format_suffix(path) == ".conllu":
        return track_progress(parse_unannotated_conllu(read_text(path), path, skipped_steps), "Annotating")
    if _get_format_suffix(path) == ".jsonl":
        sentences = track_progress(read_entity_jsonl(path), "Annotating")
        return (Sentence([Word(word.form) for word in sentence.words]) for sentence in sentences)
    text = (
        "\n".join(read_subtitle_lines(path))
        if _get_format_suffix(path) in SUBTITLE_SUFFIXES
        else read_text(path)
    )
    return iter_text_sentences(text, is_tokenized, path, skipped_steps)


def iter_text_sentences(
    text: str, is_tokenized: bool = False, path: StrPath = "the text", skipped_steps: Collection[str] = ()
) -> Iterator[Sentence]:
    """Yield the sentences of `text`. Except in CoNLL-U, a line break always ends a sentence."""
    if is_conllu(text):
        yield from track_progress(parse_unannotated_conllu(text, path, skipped_steps), "Annotating")
        return
    for line_id, line in track_progress(_parse_lines_with_ids(text, is_tokenized, path), "Annotating"):
        if len(line) > MAX_LINE_CHARACTERS:
            message = f"a line may hold at most {MAX_LINE_CHARACTERS:,} characters"
            raise HondarkiError(f"{message}. Split the line that starts '{line[:40]}'.", path)
        sentences = [Sentence(split_pretokenized(line))] if is_tokenized else list(split_sentences(line))
        for sentence_number, sentence in enumerate(sentences, 1):
            sentence.id = f"{line_id}-{sentence_number}" if line_id and len(sentences) > 1 else line_id
            if sentence.words:
                yield sentence


def _parse_lines_with_ids(text: str, is_tokenized: bool, path: StrPath) -> Iterable[tuple[str, str]]:
    for columns in () if is_tokenized else _TABLE_HEADERS:
        if has_header(text, columns):
            rows = parse_table(text, path, columns, ("id", "text", "dialect_text"))
            return [
                (" ".join(row.get("id", "").split()), row.get("dialect_text") or row.get("text", ""))
                for _, row in rows
            ]
    lines = [line for line in text.split("\n") if line.strip()]
    if all(line.count("\t") == 1 and line[0] != "\t" for line in lines):
        split_lines = [line.partition("\t") for line in lines]
        # Repeated first fields are speaker names, so the row number is appended to make unique ids.
        has_duplicate_ids = len({line_id for line_id, _, _ in split_lines}) < len(split_lines)
        if all(line_text.strip() for _, _, line_text in split_lines) or any(
            line_text.strip() for _, _, line_text in split_lines[1:]
        ):
            return [
                (" ".join(line_id.split()) + f"-{row_number}" * has_duplicate_ids, line_text)
                for row_number, (line_id, _, line_text) in enumerate(split_lines, 1)
            ]
    return [("", line) for line in lines]
