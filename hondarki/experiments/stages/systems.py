"""Stages that produce hypotheses for a corpus, which are then scored."""

from collections.abc import Mapping
from dataclasses import fields
from pathlib import Path
from typing import Any

from pydantic import create_model

from hondarki.experiments.stages.base import (
    CorpusField,
    DialectStage,
    InputPathField,
    ModelField,
    Stage,
    StageContext,
    write_unreadable_ids,
)
from hondarki_asr.recognition.config import PATH_FIELDS, RecognizerConfig
from hondarki_asr.scoring import format_transcript_lines
from hondarki_asr.scoring.matching import match_hypotheses
from hondarki_asr.scoring.normalization import tokenize_for_scoring
from hondarki_asr.scoring.passages import read_passages
from hondarki_asr.scoring.references import ReferenceSet, read_references
from hondarki_common.files import write_text
from hondarki_common.tables import write_table

TRANSCRIPT_FILENAME, REFERENCE_FILENAME = "transcript.txt", "reference.tsv"


class System(Stage):
    corpus: InputPathField

    def generate_hypotheses(
        self, references: ReferenceSet, output_directory: Path, context: StageContext
    ) -> Mapping[str, str]:
        """Return the hypothesis text for each utterance id."""
        raise NotImplementedError

    def run(self, output_directory: Path, context: StageContext) -> None:
        references = read_references(self.corpus)
        hypotheses = self.generate_hypotheses(references, output_directory, context)
        scored_utterances = references.scored_utterances
        write_text(
            output_directory / TRANSCRIPT_FILENAME,
            format_transcript_lines(
                {
                    utterance.id: hypotheses[utterance.id]
                    for utterance in scored_utterances
                    if utterance.id in hypotheses
                }
            ),
        )
        rows = [
            (utterance.id, " ".join(tokenize_for_scoring(utterance.text)), utterance.speaker, utterance.area)
            for utterance in scored_utterances
        ]
        write_table(output_directory / REFERENCE_FILENAME, ("id", "text", "speaker", "area"), rows)


_RECOGNIZER_FIELDS: dict[str, Any] = {
    field.name: (InputPathField | None if field.name in PATH_FIELDS else field.type, field.default)
    for field in fields(RecognizerConfig)
    # The stage scores the best hypothesis in standard spelling, so it has no output options.
    if field.name not in ("model", "output", "nbest", "confidence")
}
_RecognizerOptions: Any = create_model("RecognizerOptions", __base__=DialectStage, **_RECOGNIZER_FIELDS)


class RecognizeStage(System, _RecognizerOptions):
    """Transcribes `corpus`, passing these options to `hondarki.transcribe`."""

    corpus: CorpusField
    model: ModelField

    def generate_hypotheses(
        self, references: ReferenceSet, output_directory: Path, context: StageContext
    ) -> Mapping[str, str]:
        from hondarki.api.transcription import transcribe

        options = {name: value for name, value in self if name != "corpus"}
        transcripts = transcribe(self.corpus, **options, **context.execution_kwargs)
        write_unreadable_ids(
            output_directory, [transcript.id for transcript in transcripts if transcript.error]
        )
        return {transcript.id: transcript.text for transcript in transcripts}


class TranscriptsStage(System):
    """Imports another recognizer's output, in any format that `hondarki.score` reads."""

    output: InputPathField

    def generate_hypotheses(
        self, references: ReferenceSet, output_directory: Path, context: StageContext
    ) -> Mapping[str, str]:
        return match_hypotheses(references.utterances, read_passages(self.output, references.utterance_ids))
