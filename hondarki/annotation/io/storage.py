"""Annotation model directories: JSON metadata, and one .npz of arrays and JSON per component."""

import json
import zipfile
import zlib
from collections.abc import Callable, Mapping
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np

from hondarki_common.errors import HondarkiError
from hondarki_common.files import StrPath, get_bundled_path, read_json, write_atomically
from hondarki_common.format_versions import FORMAT_VERSIONS
from hondarki_common.overwrite_guard import register_input

FORMAT_VERSION = FORMAT_VERSIONS["annotator"]
METADATA_FILENAME = "annotator.json"
MAX_UNPACKED_BYTES = 1 << 28
_ARRAY_REFERENCE_KEY = "\0array"
_COMPONENT_NAMES = ("tagger", "entities")
_LOAD_EXCEPTIONS = (
    *(OSError, EOFError, MemoryError, RuntimeError, zipfile.BadZipFile, zlib.error, SyntaxError, TokenError),
    *(ValueError, LookupError, TypeError, AttributeError, OverflowError),
)
_CORRUPT_MODEL_MESSAGE = (
    "this annotation model is incomplete or corrupt. Train it again with train-annotator."
)


def check_output_directory(output_directory: StrPath) -> None:
    path = Path(output_directory)
    model_filenames = {METADATA_FILENAME, *(f"{component_name}.npz" for component_name in _COMPONENT_NAMES)}
    if path.exists() and not (path.is_dir() and {entry.name for entry in path.iterdir()} <= model_filenames):
        raise HondarkiError(
            "this path exists, and is not only an annotation model. Choose another name.",
            output_directory,
        )


def save_model(
    model_directory: StrPath, components: Mapping[str, Mapping[str, Any]], provenance: Mapping[str, Any]
) -> None:
    with write_atomically(model_directory) as temporary_directory:
        temporary_directory.mkdir()
        metadata = {"format": FORMAT_VERSION, "parts": list(components), **provenance}
        (temporary_directory / METADATA_FILENAME).write_text(json.dumps(metadata, indent=1) + "\n", "utf-8")
        for component_name, serialized in components.items():
            _write_component(temporary_directory / f"{component_name}.npz", serialized)


def _write_component(path: Path, serialized: Mapping[str, Any]) -> None:
    arrays: dict[str, Any] = {}

    def register_array(array: Any) -> dict[str, str]:
        arrays[array_name := str(len(arrays))] = array
        return {_ARRAY_REFERENCE_KEY: array_name}

    json_text = json.dumps(serialized, default=register_array, ensure_ascii=False, separators=(",", ":"))
    np.savez_compressed(path, json=np.frombuffer(json_text.encode(), np.uint8), **arrays)


def _read_component_names(model_directory: StrPath) -> list[str]:
    path = Path(model_directory, METADATA_FILENAME)
    if not path.is_file():
        raise HondarkiError(
            f"this has no {METADATA_FILENAME}. Name a directory that train-annotator made.", model_directory
        )
    match read_json(path):
        case {"format": version} if version != FORMAT_VERSION:
            raise HondarkiError(f"this release cannot read format {version!s:.20}. Upgrade Hondarki.", path)
        case {"format": _, "parts": [*component_names]} if component_names and all(
            name in _COMPONENT_NAMES for name in component_names
        ):
            return component_names
    raise HondarkiError(_CORRUPT_MODEL_MESSAGE, path)


def load_component[T](
    model_directory: StrPath | None, component_name: str, deserialize: Callable[[Mapping[str, Any]], T]
) -> T:
    """Load `component_name` from `model_directory`, or from the bundled model if it is not there."""
    if model_directory is None or component_name not in _read_component_names(model_directory):
        model_directory = None
    register_input(
        path := Path(model_directory or get_bundled_path("annotation", "model"), f"{component_name}.npz")
    )
    try:
        serialized = _read_component(path)
        if model_directory:
            from hondarki.annotation.io.schema import validate_component

            serialized = validate_component(component_name, serialized)
        return deserialize(serialized)
    except _LOAD_EXCEPTIONS:
        raise HondarkiError(_CORRUPT_MODEL_MESSAGE, path) from None


def _read_component(path: Path) -> Any:
    with zipfile.ZipFile(path) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
            raise HondarkiError(f"a model component may hold at most {MAX_UNPACKED_BYTES >> 20} MiB.", path)
    with np.load(path, allow_pickle=False) as npz_file:
        arrays = dict(npz_file)
    json_bytes = bytes(arrays.pop("json").data)
    return json.loads(
        json_bytes,
        object_hook=lambda json_object: (
            arrays.pop(json_object[_ARRAY_REFERENCE_KEY])
            if _ARRAY_REFERENCE_KEY in json_object
            else json_object
        ),
    )
