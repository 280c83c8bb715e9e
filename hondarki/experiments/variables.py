"""Resolution of `$name` variables in a recipe."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from hondarki.experiments.stages.base import StringWithBaseDirectory
from hondarki_common.errors import create_unknown_name_error
from hondarki_common.yaml_loader import YamlList, YamlMap

MAX_EXPANDED_CHARACTERS = 1_000_000
"""The limit on values plus characters after all variables and YAML aliases are expanded."""
MAX_NESTING_DEPTH = 30
"""The limit on nested lists and mappings, and on chains of settings that reference settings."""
_VARIABLE_PATTERN = re.compile(r"\$(?:\$|(\w+)|\{(\w+)\})")

YamlContainer = YamlMap | YamlList


@dataclass
class ExpansionLimiter:
    """Bounds the expanded size of a recipe, which can be far larger than its file."""

    remaining_size: int = MAX_EXPANDED_CHARACTERS

    def count_value(self, value: Any, container: YamlContainer, key: Any, depth: int = 0) -> None:
        self.remaining_size -= 1 + (len(value) if isinstance(value, str) else 0)
        if self.remaining_size < 0 or depth > MAX_NESTING_DEPTH:
            limits_description = f"{MAX_EXPANDED_CHARACTERS:,} characters, nested {MAX_NESTING_DEPTH} deep"
            raise container.create_error(
                f"after expansion, a recipe may hold at most {limits_description}. Simplify it.", key
            )
        if isinstance(value, dict | list):
            for child in [*value, *value.values()] if isinstance(value, dict) else value:
                self.count_value(child, container, key, depth + 1)


@dataclass
class VariableResolver:
    """Resolves settings lazily, because a setting may reference a stage."""

    resolved_values: dict[str, Any]
    stage_names: list[str]
    pending_settings: dict[str, YamlMap] = field(default_factory=dict)
    resolving_names: set[str] = field(default_factory=set)
    expansion_limiter: ExpansionLimiter = field(default_factory=ExpansionLimiter)

    def resolve_value(self, container: YamlContainer, key: Any, depth: int = 0) -> Any:
        self.expansion_limiter.count_value(None, container, key, depth)
        value = container[key]
        if isinstance(value, YamlMap):
            return {name: self.resolve_value(value, name, depth + 1) for name in value}
        if isinstance(value, YamlList):
            return [self.resolve_value(value, index, depth + 1) for index in range(len(value))]
        if not isinstance(value, str):
            return value

        def resolve_reference(variable_match: re.Match[str]) -> Any:
            resolved_value = (
                self._resolve_variable(name, container, key, depth)
                if (name := variable_match[1] or variable_match[2])
                else "$"
            )
            self.expansion_limiter.count_value(resolved_value, container, key, depth)
            return resolved_value

        def format_reference(variable_match: re.Match[str]) -> str:
            if (resolved_value := resolve_reference(variable_match)) is None:
                raise container.create_error(f"'{variable_match[0]}' has no value. Give it one.", key)
            return str(resolved_value)

        leading_match = _VARIABLE_PATTERN.match(value)
        leading_value = resolve_reference(leading_match) if leading_match else None
        if leading_match and leading_match[0] == value:
            return leading_value
        base_directory = (
            leading_value.base_directory
            if isinstance(leading_value, StringWithBaseDirectory)
            else Path(container.path or "").parent
        )
        return StringWithBaseDirectory(_VARIABLE_PATTERN.sub(format_reference, value), base_directory)

    def _resolve_variable(self, name: str, container: YamlContainer, key: Any, depth: int) -> Any:
        if name in self.resolved_values:
            return self.resolved_values[name]
        if name in self.resolving_names:
            raise container.create_error(f"'${name}' refers to itself. Give it a value.", key)
        if name in self.stage_names:
            raise container.create_error(f"the stage '{name}' is used before it runs. Move it earlier.", key)
        if name not in self.pending_settings:
            valid_names = [*self.resolved_values, *self.pending_settings]
            raise create_unknown_name_error(
                "setting or stage", name, valid_names, container.path, container.line_by_key.get(key)
            )
        self.resolving_names.add(name)
        self.resolved_values[name] = self.resolve_value(self.pending_settings[name], name, depth + 1)
        return self.resolved_values[name]
