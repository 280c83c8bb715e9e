"""The stage base class: options validated by pydantic, and a `run` method that writes a directory."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, PlainValidator, model_validator

from hondarki_asr.models.store import PRESETS
from hondarki_common.files import read_lines, write_text
from hondarki_common.paths import find_file

_UNREADABLE_IDS_FILENAME = "unread.txt"


class StringWithBaseDirectory(str):
    """A string with the directory to resolve it against if it is used as a relative path."""

    base_directory: Path

    def __new__(cls, text: str, base_directory: Path = Path()) -> StringWithBaseDirectory:
        instance = super().__new__(cls, text)
        instance.base_directory = base_directory
        return instance


class CorpusPath(type(Path())):  # type: ignore[misc]
    """A corpus path, whose fingerprint includes the recordings that the corpus lists."""


def _resolve_input_path(value: Any) -> Path:
    if not isinstance(value, str | Path | int) or isinstance(value, bool) or value == "":
        raise ValueError("it should be a path")
    base_directory = value.base_directory if isinstance(value, StringWithBaseDirectory) else Path()
    expanded_path = os.path.expanduser(str(value))  # noqa: PTH111 (never raises)
    return find_file(base_directory, expanded_path).absolute()


def iter_nested_paths(value: Any) -> Iterator[Path]:
    if isinstance(value, Path):
        yield value
    elif isinstance(value, list | tuple | dict):
        for child in value.values() if isinstance(value, dict) else value:
            yield from iter_nested_paths(child)


# A stage runs again when the files referenced by an option of one of these types change.
InputPathField = Annotated[Path, PlainValidator(_resolve_input_path)]
CorpusField = Annotated[Path, PlainValidator(lambda value: CorpusPath(_resolve_input_path(value)))]
ModelField = Annotated[
    Path | str,
    PlainValidator(lambda value: str(value) if value in PRESETS else _resolve_input_path(value)),
]


def _to_builtin_types(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _to_builtin_types(child) for key, child in value.items() if child is not None}
    if isinstance(value, list):
        return [_to_builtin_types(child) for child in value]
    return str(value) if isinstance(value, str) else value


SettingsField = Annotated[dict[str, Any], BeforeValidator(_to_builtin_types)]
"""Keyword arguments that a stage forwards. None values are dropped, so the defaults apply."""


@dataclass(frozen=True)
class StageContext:
    """Execution options. None of them may affect a stage's result."""

    checkpoint_directory: Path
    """Not created in advance. It persists across interruptions while the stage's inputs are unchanged."""
    jobs: int | None = None
    scheduler: str | None = None
    allow_commands: bool = False

    @property
    def execution_kwargs(self) -> dict[str, Any]:
        """Return the keyword arguments for `train`, `adapt` and `transcribe`."""
        options = {"jobs": self.jobs, "scheduler": self.scheduler, "allow_commands": self.allow_commands}
        return {name: value for name, value in options.items() if value}


class Stage(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    def run(self, output_directory: Path, context: StageContext) -> None:
        """Write the results into `output_directory`, which is empty and is renamed after this returns."""
        raise NotImplementedError


class DialectStage(Stage):
    """A stage with an `area` and an optional `town`, both validated before any stage runs."""

    @model_validator(mode="after")
    def _validate_variety(self) -> Self:
        # A custom dictionary defines its own area names, so `area` is not validated with `lexicon`.
        keys = ("town",) if dict(self).get("lexicon") else ("area", "town")
        if variety := {key: value for key, value in self if key in keys and value is not None}:
            from hondarki_lexicon.dialect.config import load_dialect_config

            load_dialect_config(**variety)
        return self


def write_unreadable_ids(stage_directory: Path, utterance_ids: Iterable[str]) -> None:
    """Record in `stage_directory` the ids of the recordings that the stage could not read."""
    write_text(
        stage_directory / _UNREADABLE_IDS_FILENAME,
        "".join(f"{utterance_id}\n" for utterance_id in utterance_ids),
    )


def read_unreadable_ids(stage_directory: Path) -> list[str]:
    return (
        [utterance_id for _, utterance_id in read_lines(stage_directory / _UNREADABLE_IDS_FILENAME)]
        if (stage_directory / _UNREADABLE_IDS_FILENAME).exists()
        else []
    )
