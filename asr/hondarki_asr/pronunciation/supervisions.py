"""Tokenized training transcripts, with the pronunciation variants of each token."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from hondarki_asr.corpus import Utterance
from hondarki_asr.pronunciation.lookup import ALL_WESTERN_AREAS, is_basque_dictionary, pronounce_tokens
from hondarki_common.errors import HondarkiError, warn_with_names
from hondarki_lexicon.entries import Lexicon
from hondarki_lexicon.text.speech import tokenize_speech

STANDARD_AREA = "standard"
MAX_DROPPED_FRACTION = 0.2


@dataclass(frozen=True)
class Supervision:
    """The tokenized transcript of one utterance."""

    utterance: Utterance
    tokens: list[str]
    area: str
    """The key of its lexicon in `SupervisionSet.lexicons`."""


@dataclass(frozen=True)
class SupervisionSet:
    supervisions: list[Supervision]
    lexicons: dict[str, Lexicon]
    is_basque: bool

    def compute_phone_counts(self) -> Counter[str]:
        """Return the expected count of each phone under the variant probabilities."""
        phone_counts: Counter[str] = Counter()
        token_counts = Counter(
            (supervision.area, token) for supervision in self.supervisions for token in supervision.tokens
        )
        for (area, token), token_count in token_counts.items():
            for variant in self.lexicons[area][token]:
                for phone in variant.phones:
                    phone_counts[phone] += token_count * variant.probability  # type: ignore[assignment]
        return phone_counts


def tokenize_transcript(text: str, known_words: set[str]) -> list[str]:
    """Tokenize `text`, preferring `known_words` such as X-RAY or <noise>. Only acronyms stay uppercase."""
    if known_words and known_words.issuperset(words := text.lower().split()):
        return words
    tokens = tokenize_speech(text)
    is_uppercase = "".join(token.text for token in tokens).isupper()
    return [
        token.text if token.text[:2].isupper() and len(token.text) > 1 and not is_uppercase else token.word
        for token in tokens
    ]


def build_supervisions(
    utterances: Sequence[Utterance], dictionary: Lexicon | None, area: str | None
) -> SupervisionSet:
    """Tokenize and pronounce each utterance for `area`, else for its own area, else as standard Basque.

    An utterance with only `dialect_text` is pronounced as spelled. One with an unpronounceable word is
    dropped and listed in a warning.
    """
    is_basque = dictionary is None or is_basque_dictionary(dictionary)
    known_words = {word.lower() for word in dictionary or ()}
    default_area = STANDARD_AREA if dictionary is None else ALL_WESTERN_AREAS
    supervisions = [
        Supervision(
            utterance,
            tokenize_transcript(utterance.text, known_words),
            area or (is_basque and utterance.area) or default_area,
        )
        if utterance.text
        and not (utterance.dialect_text and dictionary is None and not area and not utterance.area)
        else Supervision(utterance, tokenize_transcript(utterance.dialect_text, known_words), STANDARD_AREA)
        for utterance in utterances
    ]
    vocabularies: dict[str, dict[str, None]] = defaultdict(dict)
    for supervision in supervisions:
        vocabularies[supervision.area].update(dict.fromkeys(supervision.tokens))
    is_connected_speech = any(len(supervision.tokens) > 1 for supervision in supervisions)
    lexicons = {
        area_name: pronounce_tokens(
            tokens, dictionary, is_basque, area_name, is_connected_speech=is_connected_speech
        )
        for area_name, tokens in vocabularies.items()
    }
    pronounceable_mask = [
        all(token in lexicons[supervision.area] for token in supervision.tokens)
        for supervision in supervisions
    ]
    dropped_ids = [
        supervision.utterance.id
        for supervision, is_pronounceable in zip(supervisions, pronounceable_mask, strict=True)
        if not is_pronounceable
    ]
    warn_with_names("Utterances dropped for a word that cannot be pronounced", dropped_ids)
    validate_dropped_fraction(len(dropped_ids), len(supervisions), "Add their words to the dictionary.")
    return SupervisionSet(
        [
            supervision
            for supervision, is_pronounceable in zip(supervisions, pronounceable_mask, strict=True)
            if is_pronounceable
        ],
        lexicons,
        is_basque,
    )


def validate_dropped_fraction(dropped_count: int, total_count: int, error_hint: str) -> None:
    if dropped_count > MAX_DROPPED_FRACTION * total_count or not total_count:
        raise HondarkiError(
            f"training would lose {dropped_count} of {total_count} utterances, which is over a fifth. "
            f"{error_hint}"
        )
