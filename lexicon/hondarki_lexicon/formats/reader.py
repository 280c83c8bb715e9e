"""Dictionary reader that detects the format from the file's content."""

import re
import sys
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

from hondarki_common.errors import HondarkiError, create_unknown_name_error, warn_with_names
from hondarki_common.files import StrPath, read_text
from hondarki_common.gc_control import disable_garbage_collection
from hondarki_lexicon.entries import Lexicon, Variant
from hondarki_lexicon.formats import ipa, tsv
from hondarki_lexicon.formats.morphotactics import get_joins_path, read_joins

MAX_PHONES_PER_WORD = 500

_NUMBER_PATTERN = re.compile(r"-?([0-9]+[.,][0-9]*|\.[0-9]+|[01]|[0-9](?=[eE]-))([eE][-+]?[0-9]+)?")
_VARIANT_SUFFIX_PATTERN = re.compile(r"(?<=.)\([0-9]+\)$")
_HTK_ESCAPE_PATTERN = re.compile(rb"\\([0-3][0-7]{2}|.)")
_QUOTED_CELL_PATTERN = re.compile(r'(?<=\t)"([^"\t]*)"(?=\t|$)')
_COMMENT_PREFIXES = (";;", "##", "# ")
_SILENCE_PHONES = ("sil", "sp", "spn")
_NON_SPEECH_WORDS = ("!sil", "<sil>", "<unk>", "<s>", "</s>", "sent-start", "sent-end", "silence", "<eps>")
_NOTE_PATTERN = re.compile(r"\(.+\)|<.+>|\[.+\]|\{.+\}")

NumberedVariants = list[tuple[int, Variant]]


@disable_garbage_collection()
def read_dictionary(path: StrPath, inventory: Collection[str] | None = None) -> Lexicon:
    """Read a dictionary file or a Kaldi dict directory. Case is preserved; Basque IPA is converted to SAMPA.

    Any phone is accepted unless `inventory` lists the valid phones.
    """
    file_path = _find_kaldi_lexicon(Path(path)) if Path(path).is_dir() else Path(path)
    text = read_text(file_path)
    is_table = tsv.is_table(text)
    entries = tsv.parse_entries(text, file_path) if is_table else list(_parse_entry_lines(text, file_path))
    if not entries:
        raise HondarkiError(
            "this dictionary is empty. Give each word a line: the word, then its phones.", file_path
        )
    for line_number, variant in entries:
        if len(variant.phones) > MAX_PHONES_PER_WORD:
            raise HondarkiError(
                f"a word may have at most {MAX_PHONES_PER_WORD} phones. Split this line.",
                file_path,
                line_number,
            )
    entries = _convert_ipa_to_sampa(entries)
    if inventory is not None:
        _check_phones(entries, set(inventory), file_path)
    variants: Iterable[Variant] = (variant for _, variant in entries)
    if not is_table and (joins_path := get_joins_path(Path(path))).is_file():
        variants = read_joins(joins_path, variants)
    lexicon: Lexicon = {}
    for variant in variants:
        lexicon.setdefault(variant.word, []).append(variant)
    has_probabilities = is_table and tsv.has_probabilities(text)
    for word, word_variants in lexicon.items():
        if len(word_variants) > 1 or not has_probabilities:
            lexicon[word] = sorted(
                word_variants if has_probabilities else _normalize_probabilities(word_variants),
                key=lambda variant: -variant.probability,
            )
    return lexicon


def _find_kaldi_lexicon(directory: Path) -> Path:
    for filename in ("lexiconp.txt", "lexicon.txt", "lexiconp_silprob.txt"):
        if (directory / filename).is_file():
            return directory / filename
    raise HondarkiError(
        "this directory has no lexicon.txt or lexiconp.txt. Specify the dictionary file.", directory
    )


def _parse_entry_lines(text: str, path: Path) -> Iterator[tuple[int, Variant]]:
    """Yield (line number, variant) for each entry line.

    WORD(2) [OUTPUT] NUMBERS PHONES covers all four non-TSV formats; only WORD and PHONES are required.
    """
    numbered_lines = [
        (line_number, line)
        for line_number, line in enumerate(map(str.strip, text.split("\n")), 1)
        if line and not line.startswith(_COMMENT_PREFIXES)
    ]
    if len(numbered_lines) > 1 and all(re.match(r"[^\s,;]+[,;]\S", line) for _, line in numbered_lines):
        raise HondarkiError(
            "a table needs a header with the columns word and phones. Add one.", path, numbered_lines[0][0]
        )
    is_tab_separated = all("\t" in line for _, line in numbered_lines)
    words_with_output_symbol, unpronounced_words = [], []
    for line_number, line in numbered_lines:
        if is_tab_separated and '"' in line:
            line = _QUOTED_CELL_PATTERN.sub(r"\1", line)
        word, *remainder = line.split("\t" if is_tab_separated else None, 1)
        fields = remainder[0].partition(" # ")[0].split() if remainder else []
        word = word.strip()
        if not word.isalpha():
            word = _unescape_htk_string(_VARIANT_SUFFIX_PATTERN.sub("", word))
        if fields and fields[0][0] == "[" and fields[0][-1] == "]":
            output_symbol = _unescape_htk_string(fields.pop(0)[1:-1])
            if output_symbol not in (word, "", word.partition("~")[0]):
                words_with_output_symbol.append(word)
        numeric_field_count = 0
        while (
            numeric_field_count < 4
            and numeric_field_count < len(fields)
            and not fields[numeric_field_count].isalpha()
            and _NUMBER_PATTERN.fullmatch(fields[numeric_field_count])
        ):
            numeric_field_count += 1
        probability = tsv.parse_probability(fields[0], path, line_number) if numeric_field_count else 1.0
        phones = fields[numeric_field_count:]
        if len(phones) > 1 and phones[-1] in _SILENCE_PHONES[:2]:
            phones.pop()  # HTK's word-final optional silence, which the graph compiler adds itself.
        if not phones:
            raise HondarkiError(
                f"'{word[:60]}' has no phones. Add them after it, separated by spaces.", path, line_number
            )
        if len(phones) < 3 and phones[0].lower() in _SILENCE_PHONES:
            if word.lower() in _NON_SPEECH_WORDS or _NOTE_PATTERN.fullmatch(word):
                continue
            if phones == ["spn"]:
                unpronounced_words.append(word)
                continue
        yield line_number, Variant(word, tuple(map(sys.intern, phones)), probability)
    warn_with_names(f"{path}: entries left out, since their only phone is spn (noise)", unpronounced_words)
    warn_with_names(
        f"{path}: words kept as they are, and not as their HTK output symbols", words_with_output_symbol
    )


def _unescape_htk_string(word: str) -> str:
    if len(word) > 2 and word[0] == word[-1] == '"':
        word = word[1:-1]
    if "\\" not in word:
        return word
    word_bytes = _HTK_ESCAPE_PATTERN.sub(
        lambda match: bytes([int(match[1], 8)]) if len(match[1]) == 3 else match[1], word.encode()
    )
    # HTK writes each byte of a non-ASCII character in octal, in the encoding of its input.
    return (
        word_bytes.decode()
        if word_bytes.decode(errors="ignore").encode() == word_bytes
        else word_bytes.decode("latin-1")
    )


def _convert_ipa_to_sampa(entries: NumberedVariants) -> NumberedVariants:
    pronunciations = [variant.phones for _, variant in entries]
    if not ipa.is_basque_ipa(symbols := set().union(*pronunciations)):
        return entries
    return [
        (line_number, variant._replace(phones=phones))
        for (line_number, variant), phones in zip(
            entries, ipa.convert_to_sampa(pronunciations, symbols), strict=True
        )
    ]


def _check_phones(entries: NumberedVariants, inventory: set[str], path: Path) -> None:
    for line_number, variant in entries:
        if not inventory.issuperset(variant.phones):
            phone = next(phone for phone in variant.phones if phone not in inventory)
            raise create_unknown_name_error("phone", phone, inventory, path, line_number)


def _normalize_probabilities(variants: list[Variant]) -> list[Variant]:
    """Deduplicate `variants` and normalize them to sum to 1; Kaldi and MFA normalize the maximum to 1."""
    unique_variants = {
        (variant.phones, variant.spelling, variant.follows, variant.leaves): variant for variant in variants
    }.values()
    total_by_class: dict[str, float] = {}
    for variant in unique_variants:
        total_by_class[variant.follows] = total_by_class.get(variant.follows, 0.0) + variant.probability
    return [
        variant
        if total_by_class[variant.follows] in (0, 1)
        else variant._replace(probability=variant.probability / total_by_class[variant.follows])
        for variant in unique_variants
    ]
