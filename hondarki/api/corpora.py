"""Corpus validation: `hondarki.check`."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from functools import cache

from hondarki_asr.corpus import Utterance, scan_corpus
from hondarki_asr.corpus.validation import validate_utterance
from hondarki_asr.pronunciation.supervisions import tokenize_transcript
from hondarki_common.executor import create_executor
from hondarki_common.files import StrPath
from hondarki_common.progress import track_progress
from hondarki_lexicon.dialect.config import load_dialect_config
from hondarki_lexicon.formats import read_dictionary
from hondarki_lexicon.phonology.g2p import create_g2p_converter
from hondarki_lexicon.text.verbalizer import verbalize_token


@dataclass(frozen=True)
class CorpusReport:
    faults: list[str]
    utterances: int
    speakers: int
    seconds: float
    rates: dict[int, int]
    """The utterance count for each sample rate."""

    def __str__(self) -> str:
        rate_summary = ", ".join(
            f"{sample_rate} Hz ({utterance_count})"
            for sample_rate, utterance_count in sorted(self.rates.items())
        )
        lines = [
            *self.faults,
            f"Utterances: {self.utterances}. Speakers: {self.speakers}. Minutes: {self.seconds / 60:.1f}."
            + (f" Sample rates: {rate_summary}." if rate_summary else ""),
            f"Faults: {len(self.faults)}." if self.faults else "No faults.",
        ]
        return "".join(f"{line}\n" for line in lines)


def check(
    corpus: StrPath, *, lexicon: StrPath | None = None, allow_commands: bool = False, jobs: int | None = None
) -> CorpusReport:
    """Report every error that would affect training on `corpus`. Decodes all audio and modifies nothing.

    Pronunciations come from the dictionary `lexicon` if it is given, or else from the Basque G2P rules.
    """
    utterances, diagnostics = scan_corpus(
        corpus, allow_commands=allow_commands, area_validator=None if lexicon else cache(load_dialect_config)
    )
    error_messages = [*diagnostics.errors]
    for reason, skipped_names in diagnostics.skipped_by_reason.items():
        error_messages += [f"{name}: {reason.removesuffix(', left out').lower()}." for name in skipped_names]

    phone_counts = _count_phones(utterances, lexicon, error_messages)
    first_id_by_segment: dict[object, str] = {}
    for utterance in utterances:
        segment_key = utterance.audio, utterance.start, utterance.end, utterance.channel
        if (
            utterance.audio
            and (first_id := first_id_by_segment.setdefault(segment_key, utterance.id)) != utterance.id
        ):
            error_messages.append(
                f"{utterance.id}: its audio is the same as that of '{first_id}'. "
                "Correct the path or the times."
            )

    with create_executor(jobs) as executor:
        validation_iterator = executor.map_items(
            lambda arguments: validate_utterance(*arguments), zip(utterances, phone_counts, strict=True)
        )
        validations = list(track_progress(validation_iterator, "Checking", len(utterances)))
    for utterance, validation in zip(utterances, validations, strict=True):
        error_messages += [f"{utterance.id}: {message}" for message in validation.errors]
    return CorpusReport(
        error_messages,
        len(utterances),
        len({utterance.speaker for utterance in utterances}),
        sum(validation.duration_seconds for validation in validations),
        dict(Counter(validation.sample_rate for validation in validations if validation.sample_rate)),
    )


def _count_phones(
    utterances: list[Utterance], lexicon_path: StrPath | None, error_messages: list[str]
) -> list[int]:
    """Return each utterance's minimum phone count. Appends unpronounceable words to `error_messages`."""
    phone_count_by_word = _read_min_phone_counts(lexicon_path) if lexicon_path else {}
    known_words = set(phone_count_by_word)
    # A dictionary lists standard words, so `dialect_text` is looked up only if `text` is empty.
    texts_by_utterance = [
        [*filter(None, (utterance.text, utterance.dialect_text))][: 1 if lexicon_path else 2]
        for utterance in utterances
    ]
    tokenized_utterances = [
        [tokenize_transcript(text, known_words) for text in utterance_texts]
        for utterance_texts in texts_by_utterance
    ]
    if not lexicon_path:
        phone_count_by_word = _compute_g2p_phone_counts(
            {token for token_lists in tokenized_utterances for tokens in token_lists for token in tokens}
        )
    error_description = (
        "is not in the dictionary. Add it"
        if lexicon_path
        else "cannot be pronounced. Spell it as it is pronounced"
    )
    min_phone_counts = []
    for utterance, token_lists in zip(utterances, tokenized_utterances, strict=True):
        phone_count_lists = [
            [phone_count_by_word.get(token.lower() if lexicon_path else token) for token in tokens]
            for tokens in token_lists
        ]
        missing_tokens = (
            token
            for tokens_and_counts in zip(token_lists, phone_count_lists, strict=True)
            for token, phone_count in zip(*tokens_and_counts, strict=True)
            if phone_count is None
        )
        error_messages += [
            f"{utterance.id}: '{token}' {error_description}." for token in dict.fromkeys(missing_tokens)
        ]
        if not all(token_lists):
            error_messages.append(f"{utterance.id}: its transcript has no words. Write them, or remove it.")
        min_phone_counts.append(min(sum(filter(None, phone_counts)) for phone_counts in phone_count_lists))
    return min_phone_counts


def _read_min_phone_counts(dictionary_path: StrPath) -> dict[str, int]:
    """Map each lowercased word to the phone count of its shortest pronunciation."""
    entries = read_dictionary(dictionary_path).items()
    return {word.lower(): min(len(variant.phones) for variant in variants) for word, variants in entries}


def _compute_g2p_phone_counts(vocabulary: Collection[str]) -> dict[str, int]:
    g2p_converter = create_g2p_converter()
    spellings = {word: min(verbalize_token(word) or [word.lower()], key=len) for word in vocabulary}
    pronounceable_spellings = {
        word: spelling for word, spelling in spellings.items() if g2p_converter.can_pronounce(spelling)
    }
    pronunciations = g2p_converter.predict_best_pronunciations(list(pronounceable_spellings.values()))
    return {
        word: len(phones) for word, (phones, _) in zip(pronounceable_spellings, pronunciations, strict=True)
    }
