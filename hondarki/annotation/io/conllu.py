"""Readers for CoNLL-U, and for entity corpora in JSON Lines."""

import json
import re
import unicodedata
from collections.abc import Collection

from hondarki.annotation.types import OUTSIDE_LABEL, Sentence, SourceColumns, SourceLines, Word
from hondarki_common.errors import HondarkiError
from hondarki_common.files import StrPath, read_lines, read_text

_COLUMN_COUNT = 10
NO_SPACE_AFTER = "SpaceAfter=No"
_WORD_ID_PATTERN = re.compile(r"[0-9]{1,9}([-.][0-9]{1,9})?")
_FIRST_ID_PATTERN = re.compile(r"1(?:-[0-9]+)?|0\.[0-9]+")
SENTENCE_ID_PATTERN = re.compile(r"#\s*sent_id\b\s*=?\s*(.*)")
_ENTITY_LABEL_PATTERN = re.compile(r"O|[BI]-\w+")
_FIRST_ROW_PATTERN = re.compile(
    rf"(?:[ \t]*(?:#.*)?\n)*+(?:{_FIRST_ID_PATTERN.pattern})(?:\t[^\t\n]*){{9}}\s*$", re.MULTILINE
)
_STEP_BY_PREDICTED_KEY = {"Lemmas": "dialect", "MWE": "units", "NER": "entities", "Standard": "dialect"}
_VALUE_PATTERN_BY_KEY = {"MWE": re.compile(r"[BI]-.+"), "NER": _ENTITY_LABEL_PATTERN}
"""Other tools use these keys too, with other values."""
_UD_V2_PATTERN = re.compile(
    r"^[0-9]+(?:\.[0-9]+\t|(?:\t[^\t\n]*){2}\tCCONJ\t|(?:\t[^\t\n]*){4}\t[^\t\n]*Polarity="
    r"|(?:\t[^\t\n]*){6}\t(?:obj|obl|flat|fixed|orphan|clf|\w+:pass)[:\t])",
    re.MULTILINE,
)
"""Matches an empty node, or a UPOS, feature or relation that UD v1 does not have."""


def get_attribute_key(attribute: str) -> str:
    return attribute.partition("=")[0]


def is_conllu(text: str) -> bool:
    return bool(_FIRST_ROW_PATTERN.match(text))


def _parse_conllu(text: str, path: StrPath, read_entities: bool) -> list[Sentence]:
    """Parse each sentence's syntactic words. Its other lines are stored in `Sentence.source`."""
    sentence = Sentence(source=(source := SourceLines()))
    sentences, pending_comments = [sentence], []
    for line_number, line in enumerate(map(str.strip, text.split("\n")), 1):
        if not line or line.startswith("#"):
            pending_comments += [line] * bool(line)
            continue
        fields = [field.strip() for field in line.split("\t")]
        if len(fields) != _COLUMN_COUNT or not _WORD_ID_PATTERN.fullmatch(fields[0]) or not fields[1]:
            message = (
                f"'{line[:60]}' is not a CoNLL-U row. Expected 10 tab-separated fields: ID, FORM and 8 more."
            )
            raise HondarkiError(message, path, line_number)
        id_match = next(filter(None, map(SENTENCE_ID_PATTERN.match, pending_comments)), None)
        # Blank lines are not used as separators, since editors add and remove them.
        if sentence.words and (id_match or _FIRST_ID_PATTERN.fullmatch(fields[0])):
            sentences.append(sentence := Sentence(source=(source := SourceLines())))
        sentence.id = id_match[1] if id_match else sentence.id
        source.comments += pending_comments
        pending_comments.clear()
        fields = [field or "_" for field in fields]
        if fields[0].isdigit():
            sentence.words.append(word := _parse_word(fields))
            if read_entities and word.entity != OUTSIDE_LABEL:
                _validate_entity_label(word.entity, path, line_number)
        else:
            source.rows_by_word_index.setdefault(len(sentence.words), []).append("\t".join(fields))
    source.comments += pending_comments
    return [sentence for sentence in sentences if sentence.words]


def _parse_word(fields: list[str]) -> Word:
    word_id, form, lemma, upos, xpos, feats, head, deprel, deps, misc = fields
    attributes = tuple(misc.split("|")) if misc != "_" else ()
    values_by_key = {
        get_attribute_key(attribute): attribute.partition("=")[2].replace(r"\p", "|")
        for attribute in attributes
    }
    lemma, upos, feats = (field if field != "_" else "" for field in (lemma, upos, feats))
    return Word(
        form,
        lemma,
        upos,
        feats,
        entity=values_by_key.get("NER", OUTSIDE_LABEL),
        standard=values_by_key.get("Standard", ""),
        space_after=NO_SPACE_AFTER not in attributes,
        source=SourceColumns(word_id, xpos, head, deprel, deps, attributes),
    )


def read_conllu(path: StrPath) -> list[Sentence]:
    return _parse_conllu(read_text(path), path, read_entities=True)


def parse_unannotated_conllu(text: str, path: StrPath, skipped_steps: Collection[str] = ()) -> list[Sentence]:
    """Parse `text` without the columns and MISC keys that the steps not in `skipped_steps` will predict."""
    sentences = _parse_conllu(text, path, read_entities=False)
    attributes = {
        attribute
        for sentence in sentences
        for word in sentence.words
        if word.source
        for attribute in word.source.misc
    }
    reserved_keys = frozenset(
        key
        for key, _, value in (attribute.partition("=") for attribute in attributes)
        if key in _VALUE_PATTERN_BY_KEY and not _VALUE_PATTERN_BY_KEY[key].fullmatch(value)
    )
    predicted_keys = {
        key for key, step in _STEP_BY_PREDICTED_KEY.items() if step not in skipped_steps
    } - reserved_keys
    is_ud_v2 = bool(_UD_V2_PATTERN.search(text))
    for sentence in sentences:
        sentence.words = [_remove_predictions(word, predicted_keys) for word in sentence.words]
        if sentence.source:
            sentence.source.reserved_keys, sentence.source.is_ud_v2 = reserved_keys, is_ud_v2
    return sentences


def _remove_predictions(word: Word, predicted_keys: Collection[str]) -> Word:
    columns = word.source
    if columns and columns.misc:
        attributes = (
            attribute for attribute in columns.misc if get_attribute_key(attribute) not in predicted_keys
        )
        columns = columns._replace(misc=tuple(attributes))
    return Word(word.form, space_after=word.space_after, source=columns)


def read_entity_jsonl(path: StrPath) -> list[Sentence]:
    """Read one JSON object per line, with `tokens` and an equal number of BIO `tags`."""
    sentences = []
    for line_number, line in read_lines(path):
        try:
            record = json.loads(line)
            tagged_tokens = [
                (_normalize_token(form), tag)
                for form, tag in zip(record["tokens"], record["tags"], strict=True)
            ]
        except ValueError, KeyError, TypeError, AttributeError, RecursionError:
            message = f'\'{line[:60]}\' is not JSON with as many "tags" as "tokens". Correct the line.'
            raise HondarkiError(message, path, line_number) from None
        if words := [
            Word(form, entity=_validate_entity_label(str(tag), path, line_number))
            for form, tag in tagged_tokens
            if form
        ]:
            sentences.append(Sentence(words))
    return sentences


def _normalize_token(token: str) -> str:
    """Normalize whitespace and apply NFC. A lone surrogate from a JSON escape raises UnicodeEncodeError."""
    return " ".join(unicodedata.normalize("NFC", token.encode().decode()).split())


def _validate_entity_label(label: str, path: StrPath, line_number: int) -> str:
    if not _ENTITY_LABEL_PATTERN.fullmatch(label):
        raise HondarkiError(
            f"'{label[:60]}' is not an entity label. Write O, B-PER, I-PER...", path, line_number
        )
    return label
