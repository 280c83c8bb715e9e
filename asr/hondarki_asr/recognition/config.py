"""The recognizer's options."""

from dataclasses import dataclass
from pathlib import Path

from pydantic import PositiveFloat

from hondarki_asr.models.store import resolve_model_directory
from hondarki_common.errors import HondarkiError, create_unknown_name_error
from hondarki_common.files import StrPath

OUTPUT_SPELLINGS = ("standard", "dialect")
MAX_NBEST = 1000
PATH_FIELDS = ("words", "lm", "lexicon", "rules", "extra_words")


@dataclass(frozen=True)
class RecognizerConfig:
    """Everything that a worker needs to build a recognizer. `hondarki.transcribe` documents the fields."""

    model: StrPath = "accurate"
    words: StrPath | None = None
    lm: StrPath | None = None
    lexicon: StrPath | None = None
    extra_words: StrPath | None = None
    area: str | None = None
    town: str | None = None
    rules: StrPath | None = None
    joint_context: bool = True
    adapt: bool = True
    # None keeps the value in the model's own DecoderConfig.
    lm_weight: PositiveFloat | None = None
    word_penalty: float | None = None
    beam: PositiveFloat | None = None
    output: str = "standard"
    nbest: int = 0
    confidence: bool = False

    def __post_init__(self) -> None:
        if self.output not in OUTPUT_SPELLINGS:
            raise create_unknown_name_error("output", self.output, OUTPUT_SPELLINGS)
        if self.words and self.lm:
            raise HondarkiError("`words` and `lm` were both given. Pass a word list or a language model.")
        if not 0 <= self.nbest <= MAX_NBEST:
            raise HondarkiError(f"nbest is {self.nbest}. Give a number from 0 to {MAX_NBEST}.")
        # Absolute, because a cluster worker has another working directory.
        object.__setattr__(self, "model", resolve_model_directory(self.model))
        for field_name in PATH_FIELDS:
            if path := self.get_path(field_name):
                object.__setattr__(self, field_name, path.absolute())

    def get_path(self, field_name: str) -> Path | None:
        return None if (path := getattr(self, field_name)) is None else Path(path)

    @property
    def model_directory(self) -> Path:
        return Path(self.model)
