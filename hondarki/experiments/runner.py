"""Running a recipe's stages in order, each only if its fingerprint has changed."""

import time
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from pydantic import BaseModel, Field, ValidationError

from hondarki.experiments.fingerprints import Fingerprinter, list_files_recursively
from hondarki.experiments.recipes import Recipe, RecipeStep
from hondarki.experiments.run_directory import RunDirectory
from hondarki.experiments.stages.base import StageContext, iter_nested_paths
from hondarki_common.checksums import is_intact_directory, write_checksum_manifest
from hondarki_common.errors import capture_warnings, logger
from hondarki_common.files import remove_directory, write_atomically
from hondarki_common.overwrite_guard import protect_inputs

_STAGE_METADATA_FILENAME = ".stage.json"


class StageRecord(NamedTuple):
    name: str
    kind: str
    seconds: float
    warnings: list[str]
    reused: bool


class _StageMetadata(BaseModel):
    fingerprint: str
    seconds: float = Field(allow_inf_nan=False)
    warnings: list[str]


def run_stages(recipe: Recipe, run_directory: RunDirectory, context: StageContext) -> list[StageRecord]:
    fingerprinter = Fingerprinter(context.allow_commands)
    _validate_inputs(recipe, run_directory, fingerprinter)
    stage_records = []
    for step_number, step in enumerate(recipe.steps, 1):
        log_prefix = f"[{step_number}/{len(recipe.steps)}] {step.name}"
        stage_directory = run_directory.stages_directory / step.name
        fingerprint = fingerprinter.hash_stage(step.kind, step.stage)
        if cached_metadata := _load_cached_metadata(stage_directory, fingerprint):
            logger.info("%s: unchanged", log_prefix)
            for warning in cached_metadata.warnings:
                logger.warning("%s", warning)
        else:
            logger.info("%s", log_prefix)
        checkpoint_directory = context.checkpoint_directory / step.name / fingerprint[:16]
        metadata = cached_metadata or _run_step(
            step, stage_directory, fingerprint, replace(context, checkpoint_directory=checkpoint_directory)
        )
        remove_directory(checkpoint_directory.parent)
        stage_records.append(
            StageRecord(
                step.name, step.kind, metadata.seconds, metadata.warnings, reused=bool(cached_metadata)
            )
        )
    remove_directory(context.checkpoint_directory)
    return stage_records


def _validate_inputs(recipe: Recipe, run_directory: RunDirectory, fingerprinter: Fingerprinter) -> None:
    """Fail before any stage runs if a corpus is invalid or the run would overwrite an input."""
    stage_directories = [run_directory.stages_directory / step.name for step in recipe.steps]
    with protect_inputs(*run_directory.list_result_files(), *stage_directories, is_recursive=True):
        for step_index, step in enumerate(recipe.steps):
            for path in iter_nested_paths(dict(step.stage)):
                if not any(map(path.is_relative_to, stage_directories[:step_index])):
                    fingerprinter.hash_input(path)


def _load_cached_metadata(stage_directory: Path, fingerprint: str) -> _StageMetadata | None:
    try:
        metadata = _StageMetadata.model_validate_json(
            (stage_directory / _STAGE_METADATA_FILENAME).read_bytes()
        )
    except OSError, ValidationError:
        return None
    if metadata.fingerprint != fingerprint:
        return None
    if is_intact_directory(stage_directory):
        return metadata
    # A checksum cannot distinguish damage from the user's edits, so the files are kept.
    backup_directory = stage_directory.with_name(f".{stage_directory.name}.modified")
    remove_directory(backup_directory)
    stage_directory.rename(backup_directory)
    logger.warning("%s changed after its stage ran. It was moved to %s.", stage_directory, backup_directory)
    return None


def _run_step(
    step: RecipeStep, stage_directory: Path, fingerprint: str, context: StageContext
) -> _StageMetadata:
    start_time = time.perf_counter()
    with write_atomically(stage_directory) as temporary_directory, capture_warnings() as warnings:
        temporary_directory.mkdir()
        step.stage.run(temporary_directory, context)
        metadata = _StageMetadata(
            fingerprint=fingerprint,
            seconds=round(time.perf_counter() - start_time, 2),
            # A warning may contain a filename that is not valid UTF-8.
            warnings=[warning.encode(errors="replace").decode() for warning in warnings],
        )
        metadata_path = temporary_directory / _STAGE_METADATA_FILENAME
        metadata_path.write_text(metadata.model_dump_json(), encoding="utf-8")
        write_checksum_manifest(
            temporary_directory, [metadata_path, *list_files_recursively(temporary_directory)]
        )
    return metadata
