"""Speech recognition."""

from collections.abc import Sequence

from hondarki_asr.corpus import Utterance, collect_utterances
from hondarki_asr.corpus.progress import report_unreadable_recordings
from hondarki_asr.export.output_paths import (
    SUFFIX_BY_TIER_FORMAT,
    protect_source_files,
    resolve_output_format,
    validate_output_path,
)
from hondarki_asr.export.transcripts import FORMATS_WITH_CONFIDENCE, iter_formatted_transcripts
from hondarki_asr.export.writer import write_result
from hondarki_asr.recognition.config import RecognizerConfig
from hondarki_asr.recognition.recognizer import Recognizer
from hondarki_asr.recognition.results import Transcript
from hondarki_common.errors import HondarkiError, warn_with_names
from hondarki_common.executor import create_executor
from hondarki_common.files import StrPath


def transcribe(
    *inputs: StrPath | Utterance,
    model: StrPath = "accurate",
    words: StrPath | None = None,
    lm: StrPath | None = None,
    lexicon: StrPath | None = None,
    area: str | None = None,
    town: str | None = None,
    rules: StrPath | None = None,
    extra_words: StrPath | None = None,
    output: str = "standard",
    format: str | None = None,
    out: StrPath | None = None,
    channel: int | None = None,
    nbest: int = 0,
    confidence: bool = False,
    capitalize: bool = False,
    adapt: bool = True,
    joint_context: bool = True,
    lm_weight: float | None = None,
    word_penalty: float | None = None,
    beam: float | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    allow_commands: bool = False,
) -> list[Transcript]:
    """Return one transcript for each recording, or for each utterance of a corpus, in input order.

    `words` is a word list for isolated-word recognition; `lm` is an ARPA model. `lexicon` is a dictionary
    that replaces the rules. `adapt` enables a second pass, adapted to each speaker's voice and area.
    The result is also written to `out`, in `format` or else in the format inferred from its suffix. A format
    that includes confidences implies `confidence`. `channel` is 1-based; by default, channels are downmixed.
    A recording that cannot be read completely gets a transcript with an `error`.
    """
    format = resolve_output_format(format, out, "text")
    config = RecognizerConfig(
        model=model,
        words=words,
        lm=lm,
        lexicon=lexicon,
        extra_words=extra_words,
        area=area,
        town=town,
        rules=rules,
        joint_context=joint_context,
        adapt=adapt,
        lm_weight=lm_weight,
        word_penalty=word_penalty,
        beam=beam,
        output=output,
        nbest=nbest,
        confidence=confidence or format in (*FORMATS_WITH_CONFIDENCE, *SUFFIX_BY_TIER_FORMAT),
    )

    with protect_source_files(format, out):
        utterances = collect_utterances(inputs, allow_commands=allow_commands, channel=channel)
        validate_output_path(
            format,
            out,
            len({utterance.audio or utterance.command or utterance.id for utterance in utterances}),
        )
        if not any(
            utterance.command or utterance.features or (utterance.audio and utterance.audio.exists())
            for utterance in utterances
        ):
            first_audio_path = next((utterance.audio for utterance in utterances), None)
            raise HondarkiError("there is no such recording. Check the path.", first_audio_path)
        recognizer = Recognizer(config)

    transcripts: list[Transcript] = []

    def finalize_transcripts(transcripts_by_id: dict[str, Transcript]) -> None:
        transcripts.extend(transcripts_by_id[utterance.id] for utterance in utterances)
        report_unreadable_recordings((transcript.id, transcript.error) for transcript in transcripts)
        incomplete_ids = [transcript.id for transcript in transcripts if not transcript.complete]
        warn_with_names("Recordings that end inside a word, even with the widest beam", incomplete_ids)
        if capitalize:
            from hondarki.annotation.truecasing import capitalize_names

            capitalize_names(transcripts)
        if out is not None:
            write_result(transcripts, out, format, iter_formatted_transcripts)

    with create_executor(jobs, scheduler) as executor:
        recognizer.transcribe_utterances(utterances, executor, finalize_transcripts)
    return transcripts


def format_transcripts(transcripts: Sequence[Transcript], format: str = "text") -> str:
    """Serialize `transcripts` as text, json or ctm, or, for a single recording, as srt or vtt."""
    return "".join(iter_formatted_transcripts(transcripts, format))
