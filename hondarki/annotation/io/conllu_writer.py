"""CoNLL-U writer. A contraction keeps its row and id, so the syntax of a CoNLL-U input stays valid."""

import heapq
import re
from collections.abc import Iterable, Iterator

from hondarki.annotation.io.conllu import NO_SPACE_AFTER, SENTENCE_ID_PATTERN, get_attribute_key
from hondarki.annotation.types import OUTSIDE_LABEL, Sentence, SourceLines, Word, format_features

_TEXT_COMMENT_PATTERN = re.compile(r"#\s*text\s*=")
_UD_V2_FEATURE_PATTERNS = {
    re.compile(r"\bNegative="): "Polarity=",
    re.compile(r"\bAspect=Pro\b"): "Aspect=Prosp",
    re.compile(r"\b(Polite(?:\[\w+\])?)=Inf\b"): r"\1=Infm",
}


def format_conllu(sentences: Iterable[Sentence]) -> Iterator[str]:
    for sentence_number, sentence in enumerate(sentences, 1):
        source = sentence.source or SourceLines()
        lines = list(source.comments)
        if not any(map(SENTENCE_ID_PATTERN.match, source.comments)):
            lines.append(f"# sent_id = {sentence.id or sentence_number}")
        if not any(map(_TEXT_COMMENT_PATTERN.match, source.comments)):
            lines.append(f"# text = {_format_surface_text(sentence, source)}")
        for index, word in enumerate(sentence.words):
            lines += source.rows_by_word_index.get(index, ())
            lines.append(_format_row(word, index + 1, source))
        lines += source.rows_by_word_index.get(len(sentence.words), ())
        yield "\n".join(lines) + "\n\n"


def _format_surface_text(sentence: Sentence, source: SourceLines) -> str:
    """Return the sentence's text, with each multiword token in place of its words."""
    if not source.rows_by_word_index:
        return sentence.text
    tokens, range_end_index = [], 0
    for index, word in enumerate(sentence.words):
        for fields in (row.split("\t") for row in source.rows_by_word_index.get(index, ())):
            first_id, _, last_id = fields[0].partition("-")
            if last_id:
                tokens.append(Word(fields[1], space_after=NO_SPACE_AFTER not in fields[9].split("|")))
                range_end_index = index + 1 + int(last_id) - int(first_id)
        if index >= range_end_index:
            tokens.append(word)
    return Sentence(tokens).text


def _format_row(word: Word, word_number: int, source: SourceLines) -> str:
    upos, feats = _convert_to_ud_v2(word.upos, word.feats) if source.is_ud_v2 else (word.upos, word.feats)
    attributes = _list_predicted_attributes(word)
    if word.source:
        word_id, xpos, head, deprel, deps, source_attributes = word.source
        used_keys = source.reserved_keys.union(map(get_attribute_key, source_attributes))
        new_attributes = [
            attribute for attribute in attributes if get_attribute_key(attribute) not in used_keys
        ]
        attributes = list(heapq.merge(source_attributes, new_attributes))
    else:
        word_id, xpos, head, deprel, deps = str(word_number), "_", "_", "_", "_"
    return (
        f"{word_id}\t{word.form}\t{word.lemma or '_'}\t{upos or '_'}\t{xpos}\t{feats or '_'}"
        f"\t{head}\t{deprel}\t{deps}\t{'|'.join(attributes) or '_'}"
    )


def _convert_to_ud_v2(upos: str, feats: str) -> tuple[str, str]:
    """Rename the UD v1 tags that the bundled model predicts."""
    for pattern, replacement in _UD_V2_FEATURE_PATTERNS.items():
        feats = pattern.sub(replacement, feats)
    return "CCONJ" if upos == "CONJ" else upos, format_features(feats.split("|"))


def _list_predicted_attributes(word: Word) -> list[str]:
    attributes = []
    if word.parts:
        attributes.append("Lemmas=" + ",".join(part.lemma for part in word.parts))
    if word.unit:
        attributes.append(f"MWE={word.unit}")
    if word.entity != OUTSIDE_LABEL:
        attributes.append(f"NER={word.entity}")
    if not word.space_after:
        attributes.append(NO_SPACE_AFTER)
    if word.standard:
        attributes.append(f"Standard={word.standard}")
    return [attribute.replace("|", r"\p") for attribute in attributes]
