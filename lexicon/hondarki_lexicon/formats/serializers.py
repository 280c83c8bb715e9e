"""Dictionary serialization in each format. A large dictionary is serialized in shards of words."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from hondarki_common.errors import create_unknown_name_error, warn_with_names
from hondarki_lexicon.entries import Lexicon, Variant, join_tokens
from hondarki_lexicon.formats import mfa, tsv
from hondarki_lexicon.formats.morphotactics import (
    GrammarEntry,
    escape_htk_string,
    is_subword_lexicon,
    make_word_label,
)
from hondarki_lexicon.formats.tsv import format_probability
from hondarki_lexicon.phonology.phones import to_ipa

DICTIONARY_FORMATS = ("tsv", "kaldi", "htk", "mfa", "sphinx")
PHONE_SETS = ("sampa", "ipa")

_LabeledPronunciations = dict[GrammarEntry, dict[str, float]]
"""Maps each entry to its phone strings and their probabilities."""


class SerializedShard(NamedTuple):
    lines: bytes
    header: bytes = b""
    """Only the first shard's header is written."""
    entries: tuple[GrammarEntry, ...] = ()
    """All entries of a subword dictionary; otherwise only those whose label differs from the word."""
    weighted_lines: bytes = b""
    """For Kaldi's lexiconp.txt."""
    phones: frozenset[str] = frozenset()
    """For Kaldi's nonsilence_phones.txt."""


def check_format(format: str, phone_set: str) -> None:
    if format not in DICTIONARY_FORMATS:
        raise create_unknown_name_error("format", format, DICTIONARY_FORMATS)
    if phone_set not in PHONE_SETS:
        raise create_unknown_name_error("phone set", phone_set, PHONE_SETS)


def serialize_shard(lexicon: Lexicon, format: str, phone_set: str = "sampa") -> SerializedShard:
    check_format(format, phone_set)
    format_phones: Callable[[Iterable[str]], str] = (
        " ".join if phone_set == "sampa" else lambda phones: " ".join(to_ipa(phones))
    )
    if format == "tsv":
        chunks = map(str.encode, tsv.format_entries(lexicon, format_phones))
        header = next(chunks)
        return SerializedShard(b"".join(chunks), header)
    is_subword = is_subword_lexicon(lexicon)
    labeled_pronunciations = _label_pronunciations(
        mfa.split_numerals_at_punctuation(lexicon) if format == "mfa" else lexicon, format_phones
    )
    entries = tuple(entry for entry in labeled_pronunciations if is_subword or entry.label != entry.word)
    shard = SerializedShard(
        "".join(_LINE_FORMATTERS[format](labeled_pronunciations)).encode(), entries=entries
    )
    if format != "kaldi":
        return shard
    used_phones = frozenset(" ".join(map(" ".join, labeled_pronunciations.values())).split())
    return shard._replace(
        weighted_lines="".join(_format_max_normalized_lines(labeled_pronunciations, " ")).encode(),
        phones=used_phones,
    )


def _label_pronunciations(
    lexicon: Lexicon, format_phones: Callable[[Iterable[str]], str]
) -> _LabeledPronunciations:
    """Merge variants with identical phones, because these formats store neither spellings nor areas."""
    groups_by_word: dict[str, dict[tuple[str, str], dict[str, float]]] = {}
    for word, phones, probability, _, _, _, _, follows, leaves in _iter_nonempty_variants(lexicon):
        pronunciations = groups_by_word.setdefault(word, {}).setdefault((follows, leaves), {})
        phone_string = format_phones(phones)
        pronunciations[phone_string] = pronunciations.get(phone_string, 0.0) + probability
    labeled_pronunciations: _LabeledPronunciations = {}
    words_with_spaces = []
    for word, class_groups in groups_by_word.items():
        if (label := make_word_label(word)) != word:
            words_with_spaces.append(word)
        for label_number, ((follows, leaves), pronunciations) in enumerate(class_groups.items(), 1):
            numbered_label = f"{label}~{label_number}" if label_number > 1 else label
            labeled_pronunciations[GrammarEntry(numbered_label, word, follows, leaves)] = pronunciations
    warn_with_names(
        "Written with _ for each space, which this format cannot hold in a word", words_with_spaces
    )
    return labeled_pronunciations


def _iter_nonempty_variants(lexicon: Lexicon) -> Iterator[Variant]:
    """Yield the variants that have phones, as every entry must.

    A silent ending (mendi for mendia) is merged into each stem that it can follow.
    """
    silent_variants_by_class: dict[str, list[Variant]] = {}
    for variants in lexicon.values():
        for variant in variants:
            if not variant.phones:
                silent_variants_by_class.setdefault(variant.follows, []).append(variant)
    warn_with_names(
        "Omitted because they have no phones",
        [variant.word for variant in silent_variants_by_class.pop("", [])],
    )
    for variants in lexicon.values():
        for variant in variants:
            if variant.phones:
                yield variant
                for ending in silent_variants_by_class.get(variant.leaves, ()):
                    word = "".join(join_tokens([variant.word, ending.word]))
                    probability = variant.probability * ending.probability
                    yield variant._replace(word=word, probability=probability, leaves=ending.leaves)


def _format_max_normalized_lines(entries: _LabeledPronunciations, separator: str) -> Iterator[str]:
    """Yield lines with each word's maximum probability scaled to 1, as in Kaldi and MFA recipes."""
    max_probabilities: dict[tuple[str, str], float] = {}
    for entry, pronunciations in entries.items():
        key = entry.word, entry.follows
        max_probabilities[key] = max(max_probabilities.get(key, 1e-300), *pronunciations.values())
    for (label, word, follows, _), pronunciations in entries.items():
        max_probability = max_probabilities[word, follows]
        yield "".join(
            [
                f"{label}{separator}{format_probability(probability / max_probability)}"
                f"{separator}{phone_string}\n"
                for phone_string, probability in pronunciations.items()
            ]
        )


def _format_kaldi_lines(entries: _LabeledPronunciations) -> Iterator[str]:
    for entry, pronunciations in entries.items():
        yield "".join([f"{entry.label} {phone_string}\n" for phone_string in pronunciations])


def _format_mfa_lines(entries: _LabeledPronunciations) -> Iterator[str]:
    return _format_max_normalized_lines(entries, "\t")


def _format_htk_lines(entries: _LabeledPronunciations) -> Iterator[str]:
    # HDMan requires the words sorted in byte order.
    for entry in sorted(entries):
        output_field = (
            "" if entry.label == entry.word else f" [{escape_htk_string(make_word_label(entry.word))}]"
        )
        line_prefix = escape_htk_string(entry.label) + output_field
        yield "".join(
            [
                f"{line_prefix} {format_probability(probability)} {phone_string}\n"
                for phone_string, probability in entries[entry].items()
            ]
        )


def _format_sphinx_lines(entries: _LabeledPronunciations) -> Iterator[str]:
    for entry, pronunciations in entries.items():
        numbered_pronunciations = enumerate(pronunciations, 1)
        yield "".join(
            [
                f"{entry.label}({variant_number}) {phone_string}\n"
                if variant_number > 1
                else f"{entry.label} {phone_string}\n"
                for variant_number, phone_string in numbered_pronunciations
            ]
        )


_LINE_FORMATTERS = {
    "kaldi": _format_kaldi_lines,
    "htk": _format_htk_lines,
    "mfa": _format_mfa_lines,
    "sphinx": _format_sphinx_lines,
}
