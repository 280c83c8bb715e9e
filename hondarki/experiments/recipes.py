"""Recipe parsing: settings, user overrides and stages, all validated before any stage runs."""

import os
import re
import reprlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import ValidationError

from hondarki.experiments.stages import KINDS, load_stage_class
from hondarki.experiments.stages.base import Stage, StringWithBaseDirectory, iter_nested_paths
from hondarki.experiments.stages.systems import System
from hondarki.experiments.variables import ExpansionLimiter, VariableResolver
from hondarki_common.errors import HondarkiError, create_unknown_name_error
from hondarki_common.files import StrPath, get_bundled_path, get_package_directory
from hondarki_common.paths import is_existing_path
from hondarki_common.yaml_loader import YamlList, YamlMap, parse_yaml, read_yaml

MAX_EXTENDS_DEPTH = 10
MAX_STAGE_COUNT = 200
REQUIRED_PLACEHOLDER = "???"
"""The value that marks a setting as required."""

_RECIPE_KEY_TYPES = {
    "description": (str, "text"),
    "notes": (YamlList, "a list of sentences"),
    "extends": (str, "a recipe's name or path"),
    "settings": (YamlMap, "a mapping of names to values"),
    "stages": (YamlList, "a list of stages"),
    "compare": (YamlList, "a list of pairs of systems"),
    "gap": (YamlMap, "a mapping with a baseline and a ceiling"),
    "published": (YamlMap, "a mapping with a source and each system's wer"),
}
_NAME_PATTERN = re.compile(r"[a-z][a-z0-9_]{0,63}")
_TRUNCATING_REPR = reprlib.Repr()
_TRUNCATING_REPR.maxother = 200
_RESERVED_NAMES = ("data", "reference")


class RecipeStep(NamedTuple):
    name: str
    kind: str
    stage: Stage


@dataclass
class Recipe:
    name: str
    description: str = ""
    notes: list[str] = field(default_factory=list)
    settings: dict[str, Any] = field(default_factory=dict)
    steps: list[RecipeStep] = field(default_factory=list)
    compare: list[tuple[str, str]] = field(default_factory=list)
    gap: tuple[str, str] | None = None
    """The names of the baseline and ceiling systems."""
    published: dict[str, float] = field(default_factory=dict)
    published_source: str = ""

    @property
    def system_names(self) -> list[str]:
        return [step.name for step in self.steps if isinstance(step.stage, System)]


def list_bundled_recipes() -> dict[str, Path]:
    return {path.stem: path for path in get_package_directory("hondarki.recipes").glob("*.yaml")}


def find_recipe(name: StrPath, base_directory: Path = Path()) -> Path:
    """Return the file `name` under `base_directory`, or else the bundled recipe of that name."""
    if os.path.isfile(base_directory / name):  # noqa: PTH113 (never raises)
        return (base_directory / name).absolute()
    bundled_recipes = list_bundled_recipes()
    if str(name) in bundled_recipes:
        return bundled_recipes[str(name)]
    if Path(name).suffix or len(Path(name).parts) > 1:
        raise HondarkiError("there is no such recipe file. Check the path.", base_directory / name)
    raise create_unknown_name_error("recipe", str(name), bundled_recipes)


def parse_override(text: str) -> tuple[str, Any]:
    key, separator, value = text.partition("=")
    if not separator or not key.strip():
        raise HondarkiError(f"'{text}' is not a setting. Write KEY=VALUE, as in seed=1.")
    # Only numbers, true, false, null and lists are parsed as YAML, so any path stays a string.
    is_yaml = re.fullmatch(r"([-+.]*[0-9][-+.0-9e]*)?|true|false|null|\[.*\]|\{.*\}", value, re.IGNORECASE)
    try:
        return key.strip(), parse_yaml(value) if is_yaml else value
    except HondarkiError as error:
        raise HondarkiError(f"in '{text[:100]}': {error}") from None


def read_recipe(path: Path, overrides: Mapping[str, Any], stages_directory: Path) -> Recipe:
    """Parse and validate the recipe at `path`.

    `$name` expands to a setting or an earlier stage's directory, and `$data` to the bundled data directory.
    """
    documents = _read_extends_chain(path)
    stage_entries = _collect_stage_entries(documents, path)
    resolver = VariableResolver(
        {"data": StringWithBaseDirectory(str(get_bundled_path()))}, list(stage_entries)
    )
    for document in reversed(documents):
        for key in (settings := document.get("settings") or YamlMap()):
            if (
                not isinstance(key, str)
                or not _NAME_PATTERN.fullmatch(key)
                or key in _RESERVED_NAMES
                or key in stage_entries
            ):
                raise settings.create_error(
                    f"'{key}' cannot name a setting, or names a stage too. Rename it.", key
                )
            resolver.pending_settings[key] = settings
    overrides_by_stage = _apply_overrides(overrides, resolver, stage_entries)
    if missing_keys := [
        key for key, settings in resolver.pending_settings.items() if settings[key] == REQUIRED_PLACEHOLDER
    ]:
        missing_arguments = " ".join(f"{key}=..." for key in missing_keys)
        raise HondarkiError(f"this recipe needs more settings. Add: {missing_arguments}", path)
    recipe = Recipe(path.stem)
    for stage_name, entry in stage_entries.items():
        recipe.steps.append(
            _build_step(stage_name, entry, overrides_by_stage.get(stage_name, {}), resolver, stages_directory)
        )
        resolver.resolved_values[stage_name] = StringWithBaseDirectory(str(stages_directory / stage_name))
    recipe.settings = {
        key: overrides.get(key, value)
        for document in reversed(documents)
        for key, value in (document.get("settings") or {}).items()
    } | {key: value for key, value in overrides.items() if "." in key}
    for document in reversed(documents):
        _apply_report_options(recipe, document)
    return recipe


def _read_extends_chain(path: Path) -> list[YamlMap]:
    """Return the recipe's document, followed by those that it extends, nearest first."""
    documents: list[YamlMap] = []
    expansion_limiter = ExpansionLimiter()
    while len(documents) < MAX_EXTENDS_DEPTH:
        document = read_yaml(path)
        if not isinstance(document, YamlMap):
            raise HondarkiError("this is not a recipe. It needs 'stages:' and a list of stages.", path)
        expansion_limiter.count_value(document, document, None)
        document.check_keys((), _RECIPE_KEY_TYPES)
        for key, (expected_type, type_description) in _RECIPE_KEY_TYPES.items():
            if document.get(key) is not None and not isinstance(document[key], expected_type):
                raise document.create_error(f"'{key}' must be {type_description}.", key)
        documents.append(document)
        if not document.get("extends"):
            return documents
        try:
            path = find_recipe(document["extends"], path.parent)
        except HondarkiError as error:
            raise document.create_error(str(error), "extends") from None
    raise documents[0].create_error(
        f"`extends` forms a cycle, or is nested over {MAX_EXTENDS_DEPTH} levels deep.", "extends"
    )


def _collect_stage_entries(documents: list[YamlMap], path: Path) -> dict[str, YamlMap]:
    entries: dict[str, YamlMap] = {}
    for document in documents:
        for index, entry in enumerate(stages := document.get("stages") or YamlList()):
            if not isinstance(entry, YamlMap) or "kind" not in entry:
                raise stages.create_error(
                    "a stage needs a kind, as in '- {name: model, kind: train, ...}'.", index
                )
            if str(entry["kind"]) not in KINDS:
                raise create_unknown_name_error(
                    "kind of stage", str(entry["kind"]), KINDS, entry.path, entry.line_by_key["kind"]
                )
            stage_name = str(entry.get("name", entry["kind"]))
            if not _NAME_PATTERN.fullmatch(stage_name) or stage_name in _RESERVED_NAMES:
                naming_hint = f"Use lowercase letters, digits and _, and not {' or '.join(_RESERVED_NAMES)}."
                raise entry.create_error(f"'{stage_name}' cannot name a stage. {naming_hint}", "name")
            if stage_name in entries:
                raise entry.create_error(f"two stages are named '{stage_name}'. Rename one.", "name")
            if len(entries) == MAX_STAGE_COUNT:
                raise entry.create_error(f"a recipe may have at most {MAX_STAGE_COUNT} stages. Split it.")
            entries[stage_name] = entry
    if not entries:
        raise HondarkiError("this recipe has no stages. List them under 'stages:'.", path)
    return entries


def _apply_overrides(
    overrides: Mapping[str, Any], resolver: VariableResolver, stage_entries: Mapping[str, YamlMap]
) -> dict[str, dict[str, Any]]:
    """Apply setting overrides to `resolver`, and return the STAGE.OPTION overrides grouped by stage."""
    overrides_by_stage: dict[str, dict[str, Any]] = {}
    setting_names = list(resolver.pending_settings)
    for key, value in overrides.items():
        value = StringWithBaseDirectory(str(value)) if isinstance(value, str | Path) else value
        stage_name, separator, option_name = key.partition(".")
        if separator and stage_name not in stage_entries:
            raise create_unknown_name_error("stage", stage_name, stage_entries)
        if separator:
            overrides_by_stage.setdefault(stage_name, {})[option_name] = value
        elif key in setting_names:
            resolver.resolved_values[key] = value
            del resolver.pending_settings[key]
        else:
            # Suggest STAGE.beam=20 for an unqualified beam=20.
            qualified_keys = [
                f"{name}.{key}"
                for name, entry in stage_entries.items()
                if key in load_stage_class(entry["kind"]).model_fields
            ]
            raise create_unknown_name_error("setting", key, [*setting_names, *qualified_keys])
    return overrides_by_stage


def _build_step(
    name: str,
    entry: YamlMap,
    overrides: Mapping[str, Any],
    resolver: VariableResolver,
    stages_directory: Path,
) -> RecipeStep:
    stage_class = load_stage_class(entry["kind"])
    entry.check_keys((), ["name", "kind", *stage_class.model_fields])
    options = {
        key: resolver.resolve_value(entry, key) for key in entry if key not in ("name", "kind", *overrides)
    }
    for key, value in overrides.items():
        option_name, separator, nested_key = key.partition(".")
        if option_name not in stage_class.model_fields:
            raise create_unknown_name_error(
                f"option of the stage {name}", option_name, stage_class.model_fields
            )
        if separator and not isinstance(options.get(option_name) or {}, dict):
            raise HondarkiError(
                f"'{name}.{option_name}' has no nested keys. Write {name}.{option_name}=VALUE."
            )
        options[option_name] = {**(options.get(option_name) or {}), nested_key: value} if separator else value
    try:
        stage = stage_class(**{key: value for key, value in options.items() if value is not None})
    except HondarkiError as error:
        raise entry.create_error(f"in the stage '{name}': {error}") from None
    except ValidationError as error:
        error_details = error.errors()[0]
        key = str(error_details["loc"][0]) if error_details["loc"] else "kind"
        reason = error_details["msg"].removeprefix("Value error, ")
        if error_details["type"] == "missing" and len(error_details["loc"]) == 1:
            raise entry.create_error(f"the stage '{name}' needs '{key}'. Add it.", key) from None
        value_description = f", {key} is {_TRUNCATING_REPR.repr(options[key])}" if key in options else ""
        raise entry.create_error(
            f"in the stage '{name}'{value_description}: {reason[0].lower()}{reason[1:]}.", key
        ) from None
    for key, value in stage:
        for path in iter_nested_paths(value):
            if not is_existing_path(path) and not path.is_relative_to(stages_directory):
                raise entry.create_error(
                    f"the stage '{name}' needs {path}, which does not exist. Check the path.", key
                )
    return RecipeStep(name, entry["kind"], stage)


def _apply_report_options(recipe: Recipe, document: YamlMap) -> None:
    system_names = recipe.system_names

    def validate_system_name(container: YamlMap | YamlList, key: Any, name: Any) -> str:
        if name not in system_names:
            raise create_unknown_name_error(
                "system", str(name), system_names, container.path, container.line_by_key.get(key)
            )
        return name

    recipe.description = document.get("description") or recipe.description
    recipe.notes = [*map(str, document.get("notes") or []), *recipe.notes]
    for index, pair in enumerate(pairs := document.get("compare") or YamlList()):
        if not isinstance(pair, list) or len(pair) != 2:
            raise pairs.create_error("a comparison is two systems, as in [standard, stems_endings].", index)
        recipe.compare.append(
            (validate_system_name(pairs, index, pair[0]), validate_system_name(pairs, index, pair[1]))
        )
    if gap := document.get("gap"):
        gap.check_keys(("baseline", "ceiling"))
        recipe.gap = (
            validate_system_name(gap, "baseline", gap["baseline"]),
            validate_system_name(gap, "ceiling", gap["ceiling"]),
        )
    if published := document.get("published"):
        published.check_keys(("source", "wer"))
        error_rates = published["wer"]
        if not isinstance(error_rates, YamlMap) or not all(
            isinstance(error_rate, int | float) and 0 <= error_rate <= 1000
            for error_rate in error_rates.values()
        ):
            raise published.create_error(
                "'wer' must give each system a number, as in {standard: 46.27}.", "wer"
            )
        recipe.published = {
            validate_system_name(error_rates, name, name): error_rate
            for name, error_rate in error_rates.items()
        }
        recipe.published_source = str(published["source"])
