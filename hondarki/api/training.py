"""Training and adapting acoustic models."""

from pathlib import Path
from typing import Any, cast

from hondarki_asr.corpus import read_corpus, select_channel
from hondarki_asr.gmm.model import GmmModel
from hondarki_asr.models.store import (
    load_model,
    read_model_metadata,
    resolve_model_directory,
    validate_model_output_directory,
)
from hondarki_asr.pronunciation.model import DICTIONARY_FILE, PronunciationModel
from hondarki_asr.training.gmm import map_adaptation, trainer
from hondarki_asr.training.results import AdaptationResult, TrainingResult
from hondarki_common.errors import HondarkiError, create_unknown_name_error
from hondarki_common.executor import create_executor
from hondarki_common.files import StrPath
from hondarki_common.overwrite_guard import protect_inputs
from hondarki_common.validation import validate_config
from hondarki_lexicon.formats import read_dictionary
from hondarki_lexicon.phonology.phones import PHONES

MODEL_KINDS = ("gmm", "neural")


def build_training_config(model_kind: str, settings: dict[str, Any]) -> Any:
    if model_kind not in MODEL_KINDS:
        raise create_unknown_name_error("kind", str(model_kind), MODEL_KINDS)
    if model_kind == "gmm":
        return validate_config(trainer.GmmTrainingConfig, settings)
    from hondarki_asr.training.ctc.trainer import parse_ctc_training_config

    return parse_ctc_training_config(settings)


def train(
    corpus: StrPath,
    out: StrPath,
    lexicon: StrPath | None = None,
    kind: str = "gmm",
    area: str | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    allow_commands: bool = False,
    **settings: Any,
) -> TrainingResult:
    """Train an acoustic model into the directory `out`. A `lexicon` dictionary allows any language.

    The settings of a `gmm` are `stage` (mono, tri, lda or sat), `leaves`, `gaussians`, `gaussians_per_state`,
    `sample_rate` and `seed`. Repeating the call resumes an interrupted run.
    """
    training_config = build_training_config(kind, settings)
    validate_model_output_directory(out)
    with protect_inputs(out, is_recursive=True):
        utterances = read_corpus(corpus, allow_commands=allow_commands)
        dictionary = read_dictionary(lexicon) if lexicon else None
    if kind == "neural":
        from hondarki_asr.training.ctc.trainer import train_ctc_model

        _reject_scheduler(scheduler)
        return train_ctc_model(utterances, Path(out), dictionary, area, jobs, training_config)
    with create_executor(jobs, scheduler) as executor:
        return trainer.train_gmm_model(utterances, Path(out), dictionary, area, executor, training_config)


def adapt(
    corpus: StrPath,
    out: StrPath,
    model: StrPath = "accurate",
    method: str = "map",
    lexicon: StrPath | None = None,
    area: str | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    allow_commands: bool = False,
    channel: int | None = None,
) -> TrainingResult | AdaptationResult:
    """Adapt `model` to recordings, and write the result to the directory `out`.

    An HMM model needs a corpus with transcripts, and its `method` is `map` or `retrain`. A neural model takes
    any input of `align`, with transcripts that are exact, approximate or absent.
    """
    model_directory = resolve_model_directory(model)
    validate_model_output_directory(out)
    with protect_inputs(out, is_recursive=True):
        metadata = read_model_metadata(model_directory)
        is_neural = metadata["kind"] == "neural"
        if is_neural:
            from hondarki_asr.corpus.inputs import read_sources

            utterances = read_sources([corpus], allow_commands=allow_commands)[0]
        else:
            utterances = read_corpus(corpus, allow_commands=allow_commands)
        utterances = select_channel(utterances, channel)
        model_dictionary_path = model_directory / DICTIONARY_FILE
        pronunciation_model = PronunciationModel.from_directory(model_directory)
        phone_inventory = {
            *metadata["phones"],
            *pronunciation_model.fallback_phones,
            *(PHONES if pronunciation_model.is_basque else ()),
        }
        dictionary = (
            read_dictionary(lexicon or model_dictionary_path, inventory=phone_inventory)
            if lexicon or model_dictionary_path.is_file()
            else None
        )
    if is_neural:
        from hondarki_asr.training.ctc.adaptation import adapt_ctc_model

        _reject_scheduler(scheduler)
        if method != "map":
            raise HondarkiError(
                f"the method '{method}' is for HMM models, and this model is neural. Omit the method."
            )
        return adapt_ctc_model(
            model_directory, utterances, Path(out), Path(lexicon).absolute() if lexicon else None, area, jobs
        )
    with create_executor(jobs, scheduler) as executor:
        base_model = cast(GmmModel, load_model(model_directory))
        return map_adaptation.adapt_gmm_model(
            base_model, utterances, Path(out), dictionary, area, executor, method
        )


def _reject_scheduler(scheduler: str | None) -> None:
    if scheduler:
        raise HondarkiError("a neural model is trained on one machine, not on a cluster. Omit the scheduler.")
