"""Validation of config dataclasses, from a user or a model directory, against their type annotations."""

import reprlib
from collections.abc import Callable
from dataclasses import asdict, fields
from functools import cache
from typing import Annotated, Any

from pydantic import Field, TypeAdapter, ValidationError

from hondarki_common.errors import HondarkiError, create_unknown_name_error
from hondarki_common.files import StrPath

UnitInterval = Annotated[float, Field(ge=0, le=1)]
Cost = Annotated[float, Field(ge=-1000, le=1000)]

get_type_adapter: Callable[[Any], TypeAdapter[Any]] = cache(TypeAdapter)


def _get_stored_keys(config: Any) -> list[str]:
    """Return each field's stored key: its pydantic alias, `field(metadata={"alias": ...})`, or its name."""
    return [field.metadata.get("alias", field.name) for field in fields(config)]


def dump_config(config: Any) -> dict[str, Any]:
    """Convert a dataclass to the mapping that `validate_config` reads."""
    return dict(zip(_get_stored_keys(config), asdict(config).values(), strict=True))


def validate_config[T](config_class: type[T], values: Any, path: StrPath | None = None) -> T:
    """Build a `config_class` from `values`, a mapping by stored key. Raise HondarkiError if it is invalid."""
    valid_keys = _get_stored_keys(config_class)
    for key in values if isinstance(values, dict) else ():
        if key not in valid_keys:
            raise create_unknown_name_error("setting", key, valid_keys, path)
    try:
        return get_type_adapter(config_class).validate_python(values)
    except ValidationError as error:
        first_error = error.errors()[0]
        key = ".".join(map(str, first_error["loc"])) or config_class.__name__.lower()
        value_text = "missing" if first_error["type"] == "missing" else reprlib.repr(first_error["input"])
        raise HondarkiError(f"{key} is {value_text}. {first_error['msg']}.", path) from None
