"""Corpus manifests: Hondarki's table format, Common Voice's, and spreadsheets with common column names."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from hondarki_asr.corpus.diagnostics import MISSING_AUDIO_REASON, Diagnostics
from hondarki_asr.corpus.directory import derive_recording_ids
from hondarki_asr.corpus.plain_transcripts import normalize_transcript_whitespace
from hondarki_asr.corpus.utterances import Utterance
from hondarki_common.column_names import NAMES_BY_COLUMN
from hondarki_common.documents import DOCUMENT_SUFFIXES, UNSUPPORTED_DOCUMENT_SUFFIXES
from hondarki_common.errors import HondarkiError
from hondarki_common.files import StrPath, read_text
from hondarki_common.paths import MAX_PATH_CHARACTERS, find_file, is_existing_path
from hondarki_common.tables import Row, has_header, parse_cells, write_table

TABLE_SUFFIXES = (".tsv", ".csv", ".tab", ".txt", *DOCUMENT_SUFFIXES, *UNSUPPORTED_DOCUMENT_SUFFIXES)
MANIFEST_COLUMNS = ("id", "audio", "text", "speaker", "area", "dialect_text", "start", "end", "channel")
KEY_COLUMN_NAMES = (*NAMES_BY_COLUMN["id"], *NAMES_BY_COLUMN["audio"])
_COMMON_VOICE_AUDIO_DIRECTORIES = ("clips", "audios")
_SPONTANEOUS_SPEECH_TABLE_PATTERN = "ss-corpus-*.tsv"


def find_spontaneous_speech_table(directory: Path) -> Path | None:
    """Return the table of a Common Voice Spontaneous Speech directory, or None for any other directory."""
    table_paths = sorted(directory.glob(_SPONTANEOUS_SPEECH_TABLE_PATTERN))
    if len(table_paths) > 1:
        table_names = " and ".join(path.name for path in table_paths)
        raise HondarkiError(f"it has the corpus tables {table_names}. Give one of them.", directory)
    return table_paths[0] if table_paths else None


def find_header_names(text: str, key_columns: Sequence[str]) -> tuple[str, ...]:
    """Return one of `key_columns` and a text column that the header has, or () if either is absent."""
    for text_column in ("text", "dialect_text"):
        if has_header(text, [text_column]):
            for key_column in key_columns:
                if has_header(text, [key_column, text_column]):
                    return key_column, text_column
    return ()


def parse_manifest_rows(text: str, path: StrPath, required_columns: Sequence[str]) -> list[Row]:
    """Return the rows, keyed by MANIFEST_COLUMNS. The cells of an absent column are empty strings."""
    found_indices, rows = parse_cells(
        text, path, required_columns, (*MANIFEST_COLUMNS, "western", "standard")
    )
    # A column named "dialect" holds a label, unless it is paired with one named "standard".
    if {"western", "standard"} <= found_indices.keys():
        found_indices.setdefault("dialect_text", found_indices["western"])
    index_by_column = {column: found_indices.get(column, -1) for column in MANIFEST_COLUMNS}
    return [
        (line_number, {column: cells[index] for column, index in index_by_column.items()})
        for line_number, cells in rows
    ]


def read_manifest(path: Path, diagnostics: Diagnostics) -> list[Utterance]:
    text = read_text(path)
    required_columns = find_header_names(text, ["audio"]) or ["audio"]
    return build_manifest_utterances(parse_manifest_rows(text, path, required_columns), path, diagnostics)


def build_manifest_utterances(
    rows: list[Row], path: Path, diagnostics: Diagnostics, require_audio: bool = True
) -> list[Utterance]:
    audio_paths = _resolve_audio_paths(rows, path)
    utterance_ids = (
        [row["id"] for _, row in rows]
        if any(row["id"] for _, row in rows)
        else _generate_utterance_ids(rows, audio_paths)
    )
    line_number_by_id: dict[str, int] = {}
    utterances = []
    for (line_number, row), utterance_id, audio_path in zip(rows, utterance_ids, audio_paths, strict=True):
        utterance_id = " ".join(utterance_id.split())
        speaker, area = (" ".join(row[column].split()) for column in ("speaker", "area"))
        text, dialect_text = (
            normalize_transcript_whitespace(row[column]) for column in ("text", "dialect_text")
        )
        start_seconds, end_seconds = diagnostics.parse_time_range(row["start"], row["end"], path, line_number)
        channel = diagnostics.parse_channel(row["channel"], path, line_number)
        if require_audio and not audio_path:
            diagnostics.skipped_by_reason[MISSING_AUDIO_REASON].append(
                utterance_id or f"{path.name} line {line_number}"
            )
        elif not utterance_id:
            diagnostics.add_error("this row has no id. Fill it in or remove the row.", path, line_number)
        elif diagnostics.register_id(utterance_id, line_number_by_id, path, line_number):
            speaker_and_area = speaker or utterance_id, diagnostics.validate_area(area, path, line_number)
            utterances.append(
                Utterance(
                    utterance_id,
                    audio_path,
                    text,
                    *speaker_and_area,
                    dialect_text,
                    start_seconds,
                    end_seconds,
                    channel=channel,
                )
            )
    # In Spontaneous Speech an empty cell means that nobody has transcribed the recording, not silence.
    if path.match(_SPONTANEOUS_SPEECH_TABLE_PATTERN):
        diagnostics.untranscribed_ids.update(utterance.id for utterance in utterances if not utterance.text)
    return utterances


def _resolve_audio_paths(rows: list[Row], path: Path) -> list[Path | None]:
    base_directory = path.absolute().parent
    path_by_filename: dict[str, Path | None] = {"": None}
    for line_number, row in rows:
        if (filename := row["audio"]) not in path_by_filename:
            if len(filename) > MAX_PATH_CHARACTERS:
                raise HondarkiError(
                    f"a path has at most {MAX_PATH_CHARACTERS} characters. Correct it.", path, line_number
                )
            # Common Voice omits the audio directory from its paths.
            if (
                len(path_by_filename) == 1
                and "/" not in filename
                and not is_existing_path(base_directory / filename)
            ):
                audio_directories = (base_directory / name for name in _COMMON_VOICE_AUDIO_DIRECTORIES)
                base_directory = next(filter(is_existing_path, audio_directories), base_directory)
            path_by_filename[filename] = find_file(base_directory, filename)
    return [path_by_filename[row["audio"]] for _, row in rows]


def _generate_utterance_ids(rows: list[Row], audio_paths: list[Path | None]) -> list[str]:
    """Return each row's recording id, with a sequence number if the recording has several segments."""
    row_counts = Counter(filter(None, audio_paths))
    recording_ids = dict(zip(row_counts, derive_recording_ids(list(row_counts)), strict=True))
    segment_counts: Counter[Path] = Counter()
    utterance_ids = []
    for (_, row), path in zip(rows, audio_paths, strict=True):
        if path and row_counts[path] > 1 and (row["start"] or row["end"] or row["channel"]):
            segment_counts[path] += 1
            utterance_ids.append(f"{recording_ids[path]}-{segment_counts[path]:04}")
        else:
            utterance_ids.append(recording_ids[path] if path else "")
    return utterance_ids


def write_corpus(path: StrPath, utterances: Sequence[Utterance]) -> None:
    """Write a corpus table. Recordings under the parent directory of `path` get relative paths."""
    output_directory = Path(path).absolute().parent
    columns = [
        column
        for column in MANIFEST_COLUMNS
        if column in MANIFEST_COLUMNS[:4]
        or any(getattr(utterance, column) not in ("", None) for utterance in utterances)
    ]
    rows = []
    for utterance in utterances:
        cells = {column: getattr(utterance, column) for column in columns}
        if utterance.audio and utterance.audio.is_relative_to(output_directory):
            cells["audio"] = utterance.audio.relative_to(output_directory).as_posix()
        if utterance.channel is not None:
            cells["channel"] = utterance.channel + 1
        rows.append(list(cells.values()))
    write_table(path, columns, rows)
