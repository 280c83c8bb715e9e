"""Stages that synthesize corpora with espeak-ng."""

from pathlib import Path
from typing import Annotated

from pydantic import Field

from hondarki.experiments.stages.base import InputPathField, Stage, StageContext
from hondarki.experiments.synthetic import (
    MAX_VOCABULARY_SIZE,
    RecordingConfig,
    write_dialect_corpora,
    write_standard_corpus,
)
from hondarki_asr.audio import SUPPORTED_SAMPLE_RATES
from hondarki_common.errors import HondarkiError, logger
from hondarki_common.files import read_lines
from hondarki_lexicon.phonology.g2p import create_g2p_converter
from hondarki_lexicon.text.tokenizer import tokenize_words

Decibels = Annotated[float, Field(ge=-100, le=100)]


class _SynthesisStage(Stage):
    rate: int = Field(
        RecordingConfig().sample_rate, ge=SUPPORTED_SAMPLE_RATES.start, lt=SUPPORTED_SAMPLE_RATES.stop
    )
    snr: tuple[Decibels, Decibels] = RecordingConfig().snr_range_db
    seed: int = Field(0, ge=0)

    @property
    def recording_config(self) -> RecordingConfig:
        return RecordingConfig(self.rate, (min(self.snr), max(self.snr)), self.seed)


class SynthesizeStage(_SynthesisStage):
    """Writes standard speech to `train.tsv`, from the sentences in `text` or else bundled words."""

    minutes: float = Field(gt=0, le=6_000)
    voices: int = Field(50, ge=1, le=10_000)
    text: InputPathField | None = None

    def run(self, output_directory: Path, context: StageContext) -> None:
        sentences = _read_pronounceable_sentences(self.text) if self.text else []
        write_standard_corpus(output_directory, self.minutes, self.voices, self.recording_config, sentences)


class SynthesizeDialectStage(_SynthesisStage):
    """Writes isolated words, spelled according to table 1 (see `article_table`).

    The outputs are `test.tsv`, `control.tsv`, `adaptation.tsv`, `dev.tsv` and `words.txt`.
    """

    vocabulary: int = Field(ge=2, le=MAX_VOCABULARY_SIZE)
    test: int = Field(ge=1, le=1_000_000)
    adaptation: int = Field(0, ge=0, le=1_000_000)
    dev: int = Field(0, ge=0, le=1_000_000)

    def run(self, output_directory: Path, context: StageContext) -> None:
        write_dialect_corpora(
            output_directory, self.vocabulary, self.test, self.adaptation, self.dev, self.recording_config
        )


def _read_pronounceable_sentences(path: Path) -> list[str]:
    words_by_line = {line: tokenize_words(line) for _, line in read_lines(path)}
    g2p_converter = create_g2p_converter()
    vocabulary = {word for words in words_by_line.values() for word in words}
    pronounceable_words = {word for word in vocabulary if g2p_converter.can_pronounce(word)}
    sentences = [
        " ".join(line.split())
        for line, words in words_by_line.items()
        if words and pronounceable_words.issuperset(words)
    ]
    if not sentences:
        raise HondarkiError(
            "no line can be synthesized. Give Basque sentences in letters, one per line.", path
        )
    if len(sentences) < len(words_by_line):
        logger.warning(
            "Lines with digits or foreign letters, not synthesized: %d", len(words_by_line) - len(sentences)
        )
    return sentences
