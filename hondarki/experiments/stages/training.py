"""Stages that train or adapt acoustic models."""

from pathlib import Path
from typing import Any, Literal

from pydantic import Field, field_validator

from hondarki.api.training import adapt, build_training_config, train
from hondarki.experiments.stages.base import (
    CorpusField,
    DialectStage,
    InputPathField,
    ModelField,
    SettingsField,
    StageContext,
    write_unreadable_ids,
)
from hondarki_common.files import remove_directory


class TrainStage(DialectStage):
    """Trains an acoustic model into `model/`. `settings`, including `kind`, go to `hondarki.train`."""

    corpus: CorpusField
    lexicon: InputPathField | None = None
    area: str | None = None
    settings: SettingsField = Field(default_factory=dict)

    @field_validator("settings")
    @classmethod
    def _validate_settings(cls, settings: dict[str, Any]) -> dict[str, Any]:
        training_settings = {name: value for name, value in settings.items() if name != "kind"}
        build_training_config(settings.get("kind", "gmm"), training_settings)
        return settings

    def run(self, output_directory: Path, context: StageContext) -> None:
        model_directory = _prepare_model_directory(context)
        options = {"lexicon": self.lexicon, "area": self.area, **self.settings, **context.execution_kwargs}
        training_result = train(self.corpus, model_directory, **options)
        _save_stage_outputs(training_result.unreadable, model_directory, output_directory)


class AdaptStage(DialectStage):
    """Adapts `model` to `corpus`, and writes the adapted model into `model/`."""

    corpus: CorpusField
    model: ModelField
    method: Literal["map", "retrain"] = "map"
    lexicon: InputPathField | None = None
    area: str | None = None

    def run(self, output_directory: Path, context: StageContext) -> None:
        model_directory = _prepare_model_directory(context)
        adaptation_result = adapt(out=model_directory, **dict(self), **context.execution_kwargs)
        _save_stage_outputs(adaptation_result.unreadable, model_directory, output_directory)


def _prepare_model_directory(context: StageContext) -> Path:
    """Return a path that persists, since training resumes from checkpoints next to the model."""
    model_directory = context.checkpoint_directory / "model"
    remove_directory(model_directory)  # an interrupted run may have left a model, which has no checksums
    return model_directory


def _save_stage_outputs(unreadable_ids: list[str], model_directory: Path, output_directory: Path) -> None:
    model_directory.rename(output_directory / "model")
    write_unreadable_ids(output_directory, unreadable_ids)
