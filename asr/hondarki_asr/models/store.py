"""Locates, validates, loads and writes acoustic model directories."""

import json
import textwrap
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any
from zipfile import BadZipFile

from hondarki_asr.pronunciation.model import DICTIONARY_FILE, PronunciationModel
from hondarki_common.errors import HondarkiError, create_unknown_name_error
from hondarki_common.files import StrPath, check_writable, get_bundled_path, read_json, write_atomically
from hondarki_common.format_versions import FORMAT_VERSIONS
from hondarki_common.memory import translate_memory_errors
from hondarki_common.overwrite_guard import register_input
from hondarki_lexicon.entries import Lexicon

if TYPE_CHECKING:
    from hondarki_asr.models.interface import AcousticModel

FORMAT_VERSION = FORMAT_VERSIONS["model"]
METADATA_FILE = "model.json"
MAX_PHONE_COUNT = 200
PRESETS = ("accurate", "fast")
_MODULES_BY_MODEL_KIND = {"gmm": "hondarki_asr.gmm.model", "neural": "hondarki_asr.ctc.model"}
"""Each of these modules defines `load_from_directory(model_directory, metadata, pronunciation_model)`."""
_OS_METADATA_FILES = {".DS_Store", "Thumbs.db", "desktop.ini"}


def resolve_model_directory(model: StrPath) -> Path:
    """Return the absolute directory of `model`, which is a preset name or a path."""
    if (Path(model) / METADATA_FILE).is_file() and model not in PRESETS:
        return Path(model).absolute()
    if str(model) in PRESETS:
        return get_bundled_path("models", str(model))
    error_hint = f"Specify a directory that `hondarki train` created, or a preset: {', '.join(PRESETS)}."
    raise HondarkiError(f"this is not a model: it has no {METADATA_FILE}. {error_hint}", model)


@contextmanager
def _translate_load_errors(model_directory: Path) -> Iterator[None]:
    try:
        with translate_memory_errors():
            yield
    except (
        ValueError,
        LookupError,
        TypeError,
        EOFError,
        OSError,
        BadZipFile,
        MemoryError,  # from an absurd array shape; HondarkiError lets a real shortage propagate
        zlib.error,
    ) as error:
        reason = textwrap.shorten(f"{type(error).__name__}: {error}", 200)
        raise HondarkiError(
            f"this model is damaged ({reason}). Copy or train it again.", model_directory
        ) from None


def read_model_metadata(model_directory: Path) -> dict[str, Any]:
    metadata_path = model_directory / METADATA_FILE
    with _translate_load_errors(model_directory):
        metadata = read_json(metadata_path)
        if (version := metadata["format"]) != FORMAT_VERSION:
            raise HondarkiError(
                f"this release cannot read format {version}. Upgrade Hondarki.", metadata_path
            )
        if metadata["kind"] not in _MODULES_BY_MODEL_KIND:
            raise create_unknown_name_error(
                "kind of model", str(metadata["kind"]), _MODULES_BY_MODEL_KIND, metadata_path
            )
        phones = metadata["phones"]
        if not (
            1
            <= len(phones)
            == len({phone for phone in phones if isinstance(phone, str)})
            <= MAX_PHONE_COUNT + 1
        ):
            raise ValueError(
                f"'phones' must list 1 to {MAX_PHONE_COUNT} distinct phones; it has {len(phones)} entries"
            )
        for filename in metadata["files"]:
            if not (file_path := model_directory / filename).is_file():
                raise ValueError(f"the file {filename} is missing")
            register_input(file_path)
    return metadata


def load_model(model: StrPath) -> AcousticModel:
    model_directory = resolve_model_directory(model)
    metadata = read_model_metadata(model_directory)
    pronunciation_model = PronunciationModel.from_directory(model_directory)
    with _translate_load_errors(model_directory):
        if unknown_phones := set(pronunciation_model.fallback_phones.values()).difference(metadata["phones"]):
            raise ValueError(f"the fallback phone '{min(unknown_phones)}' is not in the model's phone list")
        return import_module(_MODULES_BY_MODEL_KIND[metadata["kind"]]).load_from_directory(
            model_directory, metadata, pronunciation_model
        )


def validate_model_output_directory(output_directory: StrPath) -> None:
    """Raise unless `output_directory` is writable and is absent, empty, or contains only a model."""
    directory = Path(output_directory)
    check_writable(directory)
    if not directory.exists():
        return
    if directory.is_dir():
        try:
            model_filenames = {METADATA_FILE, *read_json(directory / METADATA_FILE)["files"]}
        except HondarkiError, KeyError, TypeError:
            model_filenames = set()
        if (model_filenames | _OS_METADATA_FILES).issuperset(path.name for path in directory.iterdir()):
            return
    raise HondarkiError(
        "this already contains something other than a model. Choose a new directory.", output_directory
    )


@contextmanager
def write_model_directory(
    output_directory: StrPath,
    kind: str,
    metadata: dict[str, Any],
    pronunciation_model: PronunciationModel,
    dictionary: Lexicon | None,
) -> Iterator[Path]:
    """Yield a temporary directory for the model's files, and rename it to `output_directory` on success."""
    validate_model_output_directory(output_directory)
    with write_atomically(output_directory) as temporary_directory:
        temporary_directory.mkdir()
        yield temporary_directory
        pronunciation_model.save_to_directory(temporary_directory)
        if dictionary:
            from hondarki_lexicon.formats import write_dictionary

            write_dictionary(dictionary, "tsv", temporary_directory / DICTIONARY_FILE)
        filenames = sorted(path.name for path in temporary_directory.iterdir())
        full_metadata = {"format": FORMAT_VERSION, "kind": kind, **metadata, "files": filenames}
        (temporary_directory / METADATA_FILE).write_text(
            json.dumps(full_metadata, ensure_ascii=False, indent=1), encoding="utf-8"
        )
