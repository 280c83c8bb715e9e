"""A stage's fingerprint: its options, the contents of its inputs, and the code and data that it runs on."""

import hashlib
import json
import secrets
from contextlib import suppress
from pathlib import Path
from typing import Any

from hondarki.experiments.stages.base import CorpusPath, Stage, iter_nested_paths
from hondarki_asr.corpus import Diagnostics, scan_corpus
from hondarki_asr.corpus.directory import iter_visible_files
from hondarki_asr.corpus.utterances import list_referenced_files
from hondarki_common.errors import HondarkiError
from hondarki_common.files import LIBRARY_PACKAGES, get_bundled_path, get_package_directory
from hondarki_common.overwrite_guard import register_input
from hondarki_common.paths import is_existing_path
from hondarki_lexicon.formats.morphotactics import get_joins_path


def list_files_recursively(directory: Path) -> list[Path]:
    return [
        path for path in iter_visible_files(directory, Diagnostics()) if path.parent.name != "__pycache__"
    ]


class Fingerprinter:
    """Hashes stages and their inputs. Digests are cached, so each file is read once."""

    def __init__(self, allow_commands: bool):
        self.allow_commands = allow_commands
        self.file_digests: dict[Path, str] = {}
        self.corpus_digests: dict[Path, str] = {}
        package_directories = map(get_package_directory, (*LIBRARY_PACKAGES, "hondarki"))
        code_digests = [
            self._hash_file(path)
            for directory in package_directories
            for path in sorted(directory.rglob("*.py"))
        ]
        self.installation_digest = _compute_json_digest(
            [code_digests, self._hash_file_or_directory(get_bundled_path())]
        )

    def hash_stage(self, stage_kind: str, stage: Stage) -> str:
        options = dict(stage)
        input_paths = list(iter_nested_paths(options))
        if (encoder := options.get("settings", {}).get("encoder")) and Path(str(encoder)).is_dir():
            input_paths.append(Path(str(encoder)))
        return _compute_json_digest(
            [
                self.installation_digest,
                stage_kind,
                options,
                [self.hash_input(path) for path in input_paths],
            ]
        )

    def hash_input(self, path: Path) -> str:
        if not is_existing_path(path):
            raise HondarkiError("no earlier stage created this path. Check its name in the recipe.", path)
        if not isinstance(path, CorpusPath):
            # A dictionary may have a sidecar morphotactics file.
            return self._hash_file_or_directory(path) + self._hash_file(get_joins_path(path))
        if path not in self.corpus_digests:
            self.corpus_digests[path] = self._hash_corpus(path)
        return self.corpus_digests[path]

    def _hash_corpus(self, path: Path) -> str:
        """Hash the parsed corpus and the files it references, ignoring its format and unrelated files."""
        utterances, diagnostics = scan_corpus(path, require_text=False, allow_commands=self.allow_commands)
        if diagnostics.errors:
            diagnostics.report_issues()
        # A shell command's inputs are unknown, so a random nonce forces its stage to run every time.
        has_commands = any(
            utterance.command or (utterance.features or "").endswith("|") for utterance in utterances
        )
        nonce = secrets.token_hex() if has_commands else ""
        referenced_digests = [self._hash_file(file_path) for file_path in list_referenced_files(utterances)]
        return _compute_json_digest(
            [
                utterances,
                referenced_digests,
                diagnostics.skipped_by_reason,
                sorted(diagnostics.untranscribed_ids),
                nonce,
            ]
        )

    def _hash_file_or_directory(self, path: Path) -> str:
        if not path.is_dir():
            return self._hash_file(path)
        return _compute_json_digest(
            [
                (file_path.relative_to(path), self._hash_file(file_path))
                for file_path in list_files_recursively(path)
            ]
        )

    def _hash_file(self, path: Path) -> str:
        if path not in self.file_digests:
            register_input(path)
            self.file_digests[path] = "unreadable"  # The stage that needs it reports the error.
            with suppress(OSError):
                if path.is_file():  # A device file may never reach EOF.
                    with path.open("rb") as stream:
                        self.file_digests[path] = hashlib.file_digest(stream, "sha256").hexdigest()
        return self.file_digests[path]


def _compute_json_digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, default=str, sort_keys=True).encode()).hexdigest()
