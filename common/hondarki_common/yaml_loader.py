"""A YAML loader that returns plain data annotated with line numbers."""

import re
from collections.abc import Collection, Iterator
from typing import Any

import yaml

from hondarki_common.errors import HondarkiError, create_unknown_name_error
from hondarki_common.files import StrPath, read_text

MAX_DEPTH = 50
MAX_VALUES = 2_000_000
"""Counted with aliases expanded, so that a small file cannot expand to a huge document."""

# YAML 1.2 plain scalars. Version 1.1, PyYAML's default, parses the Basque word "on" as true and 1e-3 as text.
_CONSTANTS = {"": None, "~": None, "null": None, "true": True, "false": False}
_INTEGER_PATTERN = re.compile(r"[-+]?(0|[1-9][0-9]{0,30})")
_FLOAT_PATTERN = re.compile(r"[-+]?(([0-9]+\.[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?|[0-9]+[eE][-+]?[0-9]+)")
_LOADER_CLASS = yaml.CSafeLoader if yaml.__with_libyaml__ else yaml.SafeLoader


class YamlContainer:
    """The source location of a mapping or list, and the line number of each key or index."""

    path: StrPath | None = None
    line: int | None = None
    line_by_key: dict[Any, int]
    commented_keys: set[Any]
    """The keys or indices whose unquoted value is followed by " #", which YAML reads as a comment."""

    def create_error(self, message: str, key: Any = None) -> HondarkiError:
        return HondarkiError(message, self.path, self.line_by_key.get(key, self.line))


class YamlList(YamlContainer, list[Any]):
    pass


class YamlMap(YamlContainer, dict[Any, Any]):
    def check_keys(self, required_keys: Collection[str], optional_keys: Collection[str] = ()) -> None:
        for key in self:
            if key not in required_keys and key not in optional_keys:
                raise create_unknown_name_error(
                    "key", str(key), [*required_keys, *optional_keys], self.path, self.line_by_key[key]
                )
        for key in required_keys:
            if self.get(key) is None:
                raise self.create_error(f"'{key}' is missing. Add it.", key)


def get_line_number(container: Any, key: Any = None) -> int | None:
    """Return the line number of `key` in a `container` from `read_yaml`, or else the container's."""
    return container.line_by_key.get(key, container.line) if isinstance(container, YamlContainer) else None


def read_yaml(path: StrPath) -> Any:
    """Load a single document as YamlMap, YamlList, str, int, float, bool or None, without executing code."""
    return parse_yaml(read_text(path), path)


def parse_yaml(text: str, path: StrPath | None = None) -> Any:
    try:
        return _DocumentBuilder(text, path).build_document()
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        problem = getattr(error, "problem", None) or getattr(error, "reason", error)
        raise HondarkiError(
            f"this is not valid YAML ({problem}). Indent with spaces, and quote text containing : # [ or {{.",
            path,
            mark.line + 1 if mark else None,
        ) from None


class _DocumentBuilder:
    def __init__(self, text: str, path: StrPath | None):
        self.events: Iterator[Any] = yaml.parse(text, _LOADER_CLASS)
        self.text = text
        self.path = path
        self.anchors: dict[str, tuple[Any, int, int]] = {}
        self.value_count = 0
        self.max_depth_reached = 0

    def build_document(self) -> Any:
        documents: list[Any] = []
        for event in self.events:
            if isinstance(event, yaml.NodeEvent):
                if documents:
                    raise self.create_error(
                        "a second document starts here. Remove the '---' before it.", event
                    )
                documents.append(self.build_value(event, 0))
        return documents[0] if documents else None

    def create_error(self, message: str, event: Any) -> HondarkiError:
        return HondarkiError(message, self.path, event.start_mark.line + 1)

    def record_values(self, value_count: int, depth: int, event: Any) -> None:
        self.value_count += value_count
        self.max_depth_reached = max(self.max_depth_reached, depth)
        if depth > MAX_DEPTH or self.value_count > MAX_VALUES:
            limits_text = f"{MAX_VALUES:,} values, nested {MAX_DEPTH} deep"
            raise self.create_error(f"a YAML file may hold at most {limits_text}. Simplify it.", event)

    def build_value(self, event: Any, depth: int) -> Any:
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self.anchors:
                raise self.create_error(
                    f"'*{event.anchor}' names no earlier anchor. Quote it if it is text.", event
                )
            value, value_count, subtree_height = self.anchors[event.anchor]
            self.record_values(value_count, depth + subtree_height, event)
            return value
        if event.tag:
            raise self.create_error(
                f"the tag '{event.tag}' is not allowed. Quote the value if it is text.", event
            )
        initial_count = self.value_count
        self.record_values(1, depth, event)
        if isinstance(event, yaml.ScalarEvent):
            value = event.value if event.style else _parse_plain_scalar(event.value)
        else:
            value = self.build_container(event, depth)
        if event.anchor:
            self.anchors[event.anchor] = (
                value,
                self.value_count - initial_count,
                self.max_depth_reached - depth,
            )
        return value

    def build_container(self, start_event: Any, depth: int) -> YamlMap | YamlList:
        container = YamlMap() if isinstance(start_event, yaml.MappingStartEvent) else YamlList()
        container.path = self.path
        container.line = start_event.start_mark.line + 1
        container.line_by_key = {}
        container.commented_keys = set()
        while not isinstance(event := next(self.events), yaml.CollectionEndEvent):
            line_number = event.start_mark.line + 1
            if isinstance(container, YamlList):
                key = len(container)
                container.append(self.build_value(event, depth + 1))
            else:
                key = self.build_value(event, depth + 1)
                if isinstance(key, YamlContainer):
                    raise self.create_error(
                        "a key must be a word. Quote text that starts with [ or {.", event
                    )
                if key in container:
                    raise self.create_error(
                        f"'{key}' is also on line {container.line_by_key[key]}. Keep one of them.", event
                    )
                event = next(self.events)
                container[key] = self.build_value(event, depth + 1)
            container.line_by_key[key] = line_number
            if isinstance(event, yaml.ScalarEvent) and not event.style and event.end_mark:
                end_offset = event.end_mark.index
                if self.text[end_offset : end_offset + 80].lstrip(" \t").startswith("#"):
                    container.commented_keys.add(key)
        if isinstance(container, YamlMap) and isinstance(container.get("<<"), YamlMap):
            base_mapping = container.pop("<<")
            container.update(base_mapping | container)
            container.line_by_key = base_mapping.line_by_key | container.line_by_key
        return container


def _parse_plain_scalar(text: str) -> Any:
    if text.lower() in _CONSTANTS:
        return _CONSTANTS[text.lower()]
    if _INTEGER_PATTERN.fullmatch(text):
        return int(text)
    return float(text) if _FLOAT_PATTERN.fullmatch(text) else text
