"""A run's output directory, with an exclusive lock and protection against overwriting user files."""

import re
import shutil
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from hondarki_common.errors import HondarkiError
from hondarki_common.files import check_writable, write_text

STAGES_DIRECTORY_NAME, RESULTS_FILENAME, REPORT_FILENAME = "stages", "results.json", "report.html"
_RESULT_FILENAME_PATTERN = re.compile(
    rf"[a-z0-9_]{{1,64}}(\.reference)?\.txt|{re.escape(RESULTS_FILENAME)}|{re.escape(REPORT_FILENAME)}"
)
_TEMPORARY_FILENAME_PATTERN = re.compile(r"\.(?:new|old)-[0-9a-f]+-(.*)")
"""Matches the temporary files that `write_atomically` leaves if the process is killed."""


class RunDirectory:
    def __init__(self, path: Path, system_names: Collection[str]):
        self.path = path
        self.stages_directory = path.absolute() / STAGES_DIRECTORY_NAME
        self._state_directory = path.absolute() / ".hondarki"
        self.checkpoint_directory = self._state_directory / "checkpoints"
        # The manifest lists the files that runs have written, to distinguish them from user files.
        self._manifest_path = self._state_directory / "written"
        transcript_stems = (
            ["reference", *system_names, *(f"{name}.reference" for name in system_names)]
            if system_names
            else []
        )
        self._output_names = [
            STAGES_DIRECTORY_NAME,
            RESULTS_FILENAME,
            REPORT_FILENAME,
            *(f"{name}.txt" for name in transcript_stems),
        ]

    @contextmanager
    def acquire_lock(self) -> Iterator[None]:
        check_writable(self.path)
        if self.path.exists() and not self.path.is_dir():
            raise HondarkiError(
                "this is a file, and a run needs a directory. Name one with --out.", self.path
            )
        if not self._state_directory.exists():
            self._check_output_conflicts()  # before any file is created
        self._state_directory.mkdir(parents=True, exist_ok=True)
        try:
            lock = FileLock(self._state_directory / "lock").acquire(blocking=False)
        except Timeout:
            message = "another run is using this directory. Wait for it, or choose another with --out."
            raise HondarkiError(message, self.path) from None
        with lock:
            self._check_output_conflicts()
            self._write_manifest(self._read_result_filenames())
            self.stages_directory.mkdir(exist_ok=True)
            self._remove_temporary_files()
            yield

    def list_result_files(self) -> list[Path]:
        """Return the files that `write_results` may replace or remove."""
        return [self.path / name for name in self._read_result_filenames()]

    def write_results(self, contents_by_filename: Mapping[str, str]) -> None:
        """Replace the previous run's result files with `contents_by_filename`.

        RESULTS_FILENAME is removed first and written last, so it never accompanies another run's transcripts.
        """
        self._check_output_conflicts()
        previous_filenames = self._read_result_filenames()
        self._write_manifest({*previous_filenames, *contents_by_filename})
        for filename in (
            RESULTS_FILENAME,
            REPORT_FILENAME,
            *previous_filenames.difference(contents_by_filename),
        ):
            (self.path / filename).unlink(missing_ok=True)
        for filename in sorted(
            contents_by_filename,
            key=lambda filename: (filename == RESULTS_FILENAME, filename == REPORT_FILENAME),
        ):
            write_text(self.path / filename, contents_by_filename[filename])
        self._write_manifest(contents_by_filename)

    def _read_manifest(self) -> set[str]:
        return (
            set(self._manifest_path.read_text("latin-1").split()) if self._manifest_path.is_file() else set()
        )

    def _read_result_filenames(self) -> set[str]:
        """Return only valid result filenames, so that a corrupt manifest cannot delete other files."""
        return {name for name in self._read_manifest() if _RESULT_FILENAME_PATTERN.fullmatch(name)}

    def _write_manifest(self, filenames: Collection[str]) -> None:
        write_text(
            self._manifest_path, "".join(f"{name}\n" for name in (STAGES_DIRECTORY_NAME, *sorted(filenames)))
        )

    def _check_output_conflicts(self) -> None:
        manifest_names = self._read_manifest()
        for name in self._output_names:
            if name not in manifest_names and (self.path / name).exists():
                message = (
                    f"a run would overwrite '{name}' here. Move it, or choose another directory with --out."
                )
                raise HondarkiError(message, self.path)

    def _remove_temporary_files(self) -> None:
        for path in self.stages_directory.iterdir():
            if _TEMPORARY_FILENAME_PATTERN.fullmatch(path.name):
                shutil.rmtree(path, ignore_errors=True)
        result_filenames = self._read_result_filenames()
        for path in [*self.path.iterdir(), *self._state_directory.iterdir()]:
            if (name_match := _TEMPORARY_FILENAME_PATTERN.fullmatch(path.name)) and (
                name_match[1] in result_filenames or path.parent == self._state_directory
            ):
                path.unlink()
