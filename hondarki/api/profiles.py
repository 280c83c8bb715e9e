"""Dialect profiles of speakers."""

from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

from hondarki.api.alignment import compute_alignments, has_transcript
from hondarki.api.transcription import transcribe
from hondarki.profiles.report import PROFILE_FILENAMES, Profile
from hondarki.profiles.statistics import ProfileToken, compute_speaker_profiles
from hondarki_asr.corpus.inputs import read_sources
from hondarki_asr.models.store import read_model_metadata, resolve_model_directory
from hondarki_asr.pronunciation.lookup import ALL_WESTERN_AREAS
from hondarki_asr.pronunciation.model import PronunciationModel
from hondarki_asr.recognition.results import Transcript
from hondarki_common.errors import HondarkiError, logger
from hondarki_common.files import StrPath, check_writable
from hondarki_common.overwrite_guard import protect_inputs
from hondarki_lexicon.dialect.config import load_dialect_config

MIN_WORD_CONFIDENCE = 0.5


def profile(
    *inputs: StrPath,
    model: StrPath = "accurate",
    text: StrPath | None = None,
    tiers: Collection[str] = (),
    channel: int | None = None,
    out: StrPath | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    allow_commands: bool = False,
    rules: StrPath | None = None,
) -> Profile:
    """Return each speaker's dialect rule counts and most probable areas.

    Tables, a plot and the attested dictionary are written to the directory `out`.
    The inputs are those of `align`. Recordings without a transcript are transcribed first, which is less
    reliable. The `area` column of a corpus is ignored. The rules in the file `rules` are counted too.
    """
    if out and Path(out).is_file():
        raise HondarkiError("this is a file. Name a directory for the profile.", out)
    check_writable(out)
    with protect_inputs(*(Path(out, filename) for filename in PROFILE_FILENAMES) if out else ()):
        read_model_metadata(resolve_model_directory(model))
        load_dialect_config(rules_path=rules)  # reports an error in the file before the audio is read
        input_utterances = read_sources(inputs, text, tiers, allow_commands, channel)[0]
    if not PronunciationModel.from_directory(resolve_model_directory(model)).is_basque:
        raise HondarkiError("this model is not for Basque, so it has no dialect rules. Name another.", model)
    utterances = [replace(utterance, area="") for utterance in input_utterances]
    transcripts: list[Transcript] = []
    if transcribed_utterances := [utterance for utterance in utterances if has_transcript(utterance)]:
        transcripts += compute_alignments(
            transcribed_utterances, model, area=ALL_WESTERN_AREAS, jobs=jobs, scheduler=scheduler, rules=rules
        )
    if untranscribed_utterances := [utterance for utterance in utterances if not has_transcript(utterance)]:
        # Adapting to the estimated area would bias the profile toward the first-pass estimate.
        transcripts += transcribe(
            *untranscribed_utterances,
            model=model,
            rules=rules,
            confidence=True,
            adapt=False,
            jobs=jobs,
            scheduler=scheduler,
        )
    if all(transcript.error for transcript in transcripts):
        raise HondarkiError("no recording could be read. Check the paths and the files.", inputs[0])
    utterances_by_id = {utterance.id: utterance for utterance in utterances}
    all_tokens = [
        ProfileToken(utterances_by_id[transcript.id], word)
        for transcript in transcripts
        for word in transcript.words
    ]
    confident_tokens = [
        token
        for token in all_tokens
        if token.word.phones and (token.word.confidence or 0) >= MIN_WORD_CONFIDENCE
    ]
    logger.info("%d of %d words were confident enough to count.", len(confident_tokens), len(all_tokens))
    speakers = list(dict.fromkeys(utterance.speaker for utterance in utterances))
    is_continuous_speech = any(len(transcript.words) > 1 for transcript in transcripts)
    dialect_profile = Profile(
        compute_speaker_profiles(speakers, confident_tokens, is_continuous_speech, rules),
        confident_tokens,
        [transcript.id for transcript in transcripts if transcript.error],
    )
    if out:
        dialect_profile.save(out)
    return dialect_profile
