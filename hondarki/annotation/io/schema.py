"""Schemas of annotation model components. The bundled model skips validation, to save load time."""

from collections.abc import Mapping
from typing import Annotated, Any, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, FiniteFloat, model_validator

from hondarki.annotation.types import MAX_LABEL_COUNT

_CellString = Annotated[str, Field(pattern=r"^[^\t\n]*$")]
_NonEmptyCellString = Annotated[str, Field(pattern=r"^[^\t\n]+$")]
_PositiveCount = Annotated[int, Field(gt=0, lt=1 << 53)]
_CountTable = dict[str, Annotated[dict[_NonEmptyCellString, _PositiveCount], Field(min_length=1)]]
_SuffixEdit = Annotated[str, Field(pattern=r"^[0-9] [^\t\n]*$")]


class _CrfSchema(BaseModel):
    model_config = ConfigDict(arbitrary_types_allowed=True)

    # BIOES has four labels per entity type, where BIO has two.
    labels: list[_CellString] = Field(min_length=1, max_length=4 * MAX_LABEL_COUNT)
    transitions: np.ndarray
    features: dict[str, list[str]]
    weights: dict[str, np.ndarray]

    @model_validator(mode="after")
    def _validate_arrays(self) -> Self:
        label_count = len(self.labels)
        expected_shapes = {
            column_name: (len(features) + 1, label_count) for column_name, features in self.features.items()
        }
        if not (
            self.transitions.shape == (label_count, label_count)
            and {
                column_name: array.shape[::2]
                for column_name, array in self.weights.items()
                if array.ndim == 3
            }
            == expected_shapes
            and all(
                array.dtype.kind == "f" and np.isfinite(array).all()
                for array in (self.transitions, *self.weights.values())
            )
        ):
            raise ValueError(
                f"transitions and weights must be finite float arrays matching {label_count} labels "
                f"and the (row, label) counts {expected_shapes}"
            )
        return self


class _EntityCrfSchema(_CrfSchema):
    labels: list[Annotated[str, Field(pattern=r"^(O|[BIES]-[^\s|]+)$")]] = Field(
        min_length=1, max_length=4 * MAX_LABEL_COUNT
    )


class _LookupsSchema(BaseModel):
    tags: _CountTable
    lemma_tags: _CountTable
    lemmas: _CountTable
    renamed: _CountTable
    edits: dict[str, dict[_SuffixEdit, _PositiveCount]]


class _TaggerSchema(BaseModel):
    memory: _LookupsSchema
    lemmas: dict[str, FiniteFloat]
    features: dict[str, _CellString]
    cased: _CrfSchema
    uncased: _CrfSchema
    inflections: _CrfSchema


class _EntityRecognizerSchema(BaseModel):
    gazetteer: tuple[dict[str, str], dict[str, str]]
    cased: _EntityCrfSchema
    uncased: _EntityCrfSchema


def validate_component(component_name: str, serialized: Mapping[str, Any]) -> dict[str, Any]:
    """Return the validated component, or raise ValueError if `serialized` does not match its schema."""
    schema = _TaggerSchema if component_name == "tagger" else _EntityRecognizerSchema
    return schema.model_validate(serialized).model_dump()
