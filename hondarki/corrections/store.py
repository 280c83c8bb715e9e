"""The corrections file: an SQLite database with an append-only table of edits."""

import json
import os
import sqlite3
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from pydantic import ValidationError

from hondarki.corrections.segments import DraftSegment, ReviewSegment, SegmentEdit
from hondarki_common.errors import HondarkiError
from hondarki_common.format_versions import FORMAT_VERSIONS
from hondarki_common.overwrite_guard import register_input

FORMAT_VERSION = FORMAT_VERSIONS["corrections"]
STORE_SUFFIX = ".review"
_APPLICATION_ID = int.from_bytes(b"Hond")
_SCHEMA_STATEMENTS = (
    "CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL)",
    "CREATE TABLE sources (fingerprint TEXT PRIMARY KEY)",
    "CREATE TABLE segments (number INTEGER PRIMARY KEY AUTOINCREMENT, source TEXT NOT NULL, "
    "utterance TEXT NOT NULL, audio TEXT NOT NULL, absolute_audio TEXT NOT NULL, channel INTEGER, "
    "speaker TEXT NOT NULL, start REAL NOT NULL, end REAL NOT NULL, words TEXT NOT NULL)",
    "CREATE TABLE edits (revision INTEGER PRIMARY KEY, segment INTEGER NOT NULL, status TEXT NOT NULL, "
    "texts TEXT NOT NULL, editor TEXT NOT NULL, saved TEXT DEFAULT CURRENT_TIMESTAMP)",
    "CREATE INDEX edits_by_segment ON edits (segment)",
)
_LATEST_REVISION_QUERY = """
SELECT segments.*, revision, status, texts, editor FROM segments
LEFT JOIN edits ON revision = (SELECT max(revision) FROM edits WHERE segment = number)
"""
_STORE_ERROR_HINT = "Check the file and its disk, or name another with --corrections."


class StaleEditError(HondarkiError):
    pass


class CorrectionStore:
    def __init__(self, path: Path) -> None:
        self.path = path.absolute()
        register_input(path)
        with self._open_transaction() as connection:
            if not connection.execute("SELECT 1 FROM sqlite_master").fetchone():
                pragma_statements = (
                    f"PRAGMA application_id = {_APPLICATION_ID}",
                    f"PRAGMA user_version = {FORMAT_VERSION}",
                )
                connection.executescript(
                    ";".join(["BEGIN IMMEDIATE", *_SCHEMA_STATEMENTS, *pragma_statements, "COMMIT"])
                )
            application_id, format_version = (
                connection.execute(f"PRAGMA {pragma_name}").fetchone()[0]
                for pragma_name in ("application_id", "user_version")
            )
            if application_id == _APPLICATION_ID and format_version != FORMAT_VERSION:
                raise HondarkiError(
                    f"this release cannot read format {format_version}. Upgrade Hondarki.", path
                )
            # Require the exact schema: a view or trigger would run untrusted SQL.
            schema_statements = {
                row[0] for row in connection.execute("SELECT sql FROM sqlite_master WHERE sql NOTNULL")
            }
            if application_id != _APPLICATION_ID or schema_statements != {
                *_SCHEMA_STATEMENTS,
                "CREATE TABLE sqlite_sequence(name,seq)",
            }:
                raise HondarkiError("this is not a corrections file. Name another with --corrections.", path)

    @contextmanager
    def _open_transaction(self) -> Iterator[sqlite3.Connection]:
        """Yield a connection whose transaction is committed and synced to disk when the block exits."""
        try:
            with closing(sqlite3.connect(self.path)) as connection, connection:
                connection.row_factory = sqlite3.Row
                connection.execute("PRAGMA synchronous = EXTRA")
                yield connection
        except (sqlite3.Error, UnicodeError) as error:
            raise HondarkiError(
                f"corrections cannot be stored here ({error}). {_STORE_ERROR_HINT}", self.path
            ) from None

    def read_settings(self) -> dict[str, str]:
        with self._open_transaction() as connection:
            return {name: str(value) for name, value in connection.execute("SELECT * FROM settings")}

    def read_source_fingerprints(self) -> set[str]:
        """Return the fingerprints of the utterances whose draft segments have been generated."""
        with self._open_transaction() as connection:
            return {row[0] for row in connection.execute("SELECT * FROM sources")}

    def replace_drafts(
        self,
        retained_fingerprints: Collection[str],
        drafts_by_fingerprint: Mapping[str, Sequence[DraftSegment]],
        settings: Mapping[str, str],
    ) -> None:
        """Insert new draft segments, and delete unedited ones not from `retained_fingerprints`."""
        rows = [
            (
                fingerprint,
                utterance.id,
                *self._serialize_audio_path(utterance.audio),
                utterance.channel,
                utterance.speaker,
                start,
                end,
                json.dumps(words),
            )
            for fingerprint, draft_segments in drafts_by_fingerprint.items()
            for utterance, start, end, words in draft_segments
            if utterance.audio
        ]
        with self._open_transaction() as connection:
            connection.execute("DELETE FROM sources")
            connection.executemany("INSERT INTO sources VALUES (?)", zip(retained_fingerprints))
            connection.execute(
                "DELETE FROM segments "
                "WHERE source NOT IN sources AND number NOT IN (SELECT segment FROM edits)"
            )
            connection.executemany("REPLACE INTO sources VALUES (?)", zip(drafts_by_fingerprint))
            connection.executemany("INSERT INTO segments VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?)", rows)
            connection.executemany("REPLACE INTO settings VALUES (?, ?)", settings.items())

    def _serialize_audio_path(self, audio_path: Path) -> tuple[str, str]:
        """Return `audio_path` relative to the store's directory, and as an absolute path."""
        relative_path = (
            os.path.relpath(audio_path, self.path.parent)
            if audio_path.drive == self.path.drive
            else audio_path
        )
        return Path(relative_path).as_posix(), str(audio_path)

    def _resolve_audio_path(self, relative_path: str, absolute_path: str) -> Path:
        """Prefer `relative_path` (audio moved with the store) over `absolute_path` (audio not moved)."""
        resolved_path = os.path.normpath(self.path.parent / relative_path)
        is_file = os.path.isfile(resolved_path)  # noqa: PTH113
        return Path(resolved_path if is_file else absolute_path)

    def _parse_segment_row(self, row: sqlite3.Row) -> ReviewSegment:
        fields = {name: value for name, value in dict(row).items() if value is not None or name == "channel"}
        audio_path = self._resolve_audio_path(str(row["audio"]), str(row["absolute_audio"]))
        with suppress(ValidationError):
            segment = ReviewSegment.model_validate(fields | {"audio": audio_path})
            if segment.texts is None or len(segment.texts) == len(segment.words):
                return segment
        raise HondarkiError(f"segment {row['number']} is corrupt. {_STORE_ERROR_HINT}", self.path)

    def list_segments(self) -> list[ReviewSegment]:
        """Return all segments, sorted by audio path and start time."""
        with self._open_transaction() as connection:
            return list(
                map(
                    self._parse_segment_row,
                    connection.execute(f"{_LATEST_REVISION_QUERY} ORDER BY audio, start, number"),
                )
            )

    def _fetch_segment(self, connection: sqlite3.Connection, segment_number: int) -> ReviewSegment:
        if row := connection.execute(
            f"{_LATEST_REVISION_QUERY} WHERE number = ?", (segment_number,)
        ).fetchone():
            return self._parse_segment_row(row)
        raise HondarkiError(f"there is no segment {segment_number}. Reload the page.")

    def get_segment(self, segment_number: int) -> ReviewSegment:
        with self._open_transaction() as connection:
            return self._fetch_segment(connection, segment_number)

    def save_edit(self, segment_number: int, edit: SegmentEdit) -> int:
        """Save `edit` and return the new revision. Repeating the same edit is idempotent."""
        with self._open_transaction() as connection:
            connection.execute("BEGIN IMMEDIATE")
            current_segment = self._fetch_segment(connection, segment_number)
            if len(edit.words) != len(current_segment.words):
                raise HondarkiError(
                    f"this edit does not match the word count of segment {segment_number}. Reload the page."
                )
            if (edit.status, edit.words) == (current_segment.status, current_segment.texts):
                return current_segment.revision
            if edit.revision != current_segment.revision and not (
                edit.editor and edit.editor == current_segment.editor
            ):
                raise StaleEditError("this segment was changed in another window. Reload the page.")
            texts_json = json.dumps([word.model_dump() for word in edit.words])
            cursor = connection.execute(
                "INSERT INTO edits (segment, status, texts, editor) VALUES (?, ?, ?, ?)",
                (segment_number, edit.status, texts_json, edit.editor),
            )
            return cursor.lastrowid or 0
