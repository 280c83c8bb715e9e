"""Building pronunciation dictionaries."""

import os
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from hondarki.api.texts import read_corpus_transcripts
from hondarki_common.errors import HondarkiError
from hondarki_common.files import StrPath
from hondarki_common.gc_control import disable_garbage_collection
from hondarki_common.processes import map_in_processes, resolve_process_count
from hondarki_lexicon.builder import LexiconBuilder, warn_skipped_tokens
from hondarki_lexicon.dialect.config import WESTERN_AREA_GROUP
from hondarki_lexicon.entries import Lexicon, is_ending
from hondarki_lexicon.formats import write_dictionary
from hondarki_lexicon.formats.morphotactics import make_word_label
from hondarki_lexicon.formats.serializers import SerializedShard, check_format, serialize_shard
from hondarki_lexicon.formats.writer import guard_dictionary_output, write_shards
from hondarki_lexicon.text.word_lists import (
    WordListEntry,
    build_word_list_morphology,
    parse_line_words,
    read_word_list,
    tokenize_running_text,
)

_BATCH_WORD_COUNT = 4_000


def lexicon(
    words: StrPath | Iterable[str],
    area: str = WESTERN_AREA_GROUP,
    town: str | None = None,
    *,
    out: StrPath | None = None,
    format: str = "tsv",
    phones: str = "sampa",
    **options: Any,
) -> Lexicon:
    """Return a pronunciation dictionary: the variants of each standard word, most probable first.

    `words` is an iterable of words, or the path of a word list, a text, a corpus or an ARPA model. `area` is
    A to H, `other`, `standard` or `western` (all areas). With `out`, the dictionary is also written, as by
    `write_lexicon`. The options are:

    - `split=True`, for stems and endings;
    - `rules` and `lemmas`, files that extend the bundled ones;
    - `paper=True`, to use only the rules of the stem + ending paper;
    - `max_variants`, the maximum variant count per word.
    """
    check_format(format, phones)
    with guard_dictionary_output(out, format):
        tokens, annotated_entries = _read_input_words(words)
        dictionary, skipped_tokens = _create_lexicon_builder(
            annotated_entries, area=area, town=town, **options
        ).build_entries(tokens)
    warn_skipped_tokens(skipped_tokens)
    if out is not None:
        write_dictionary(dictionary, format, out, phones)
    return dictionary


@disable_garbage_collection()
def write_lexicon(
    words: StrPath | Iterable[str],
    out: StrPath | None = None,
    format: str = "tsv",
    phones: str = "sampa",
    jobs: int | None = 1,
    **options: Any,
) -> None:
    """Write the result of `lexicon(words, **options)` to `out` or to standard output.

    `format` is tsv, kaldi, htk, mfa or sphinx, and `phones` is sampa or ipa. Unsplit words are built in
    batches by `jobs` processes; None uses one process per core.
    """
    check_format(format, phones)
    with guard_dictionary_output(out, format):
        tokens, annotated_entries = _read_input_words(words)
        if format == "htk":
            tokens.sort(key=make_word_label)
        # Stems and endings depend on each other, so they are built in a single batch.
        batch_size = len(tokens) if options.get("split") or any(map(is_ending, tokens)) else _BATCH_WORD_COUNT
        batches = [
            tokens[start : start + batch_size] for start in range(0, len(tokens), batch_size or 1)
        ] or [[]]
        create_formatter = partial(_create_batch_formatter, annotated_entries, format, phones, options)
        skipped_tokens: list[str] = []

        def iter_shards() -> Iterator[SerializedShard]:
            for shard, batch_skipped_tokens in map_in_processes(
                create_formatter, batches, resolve_process_count(jobs), "Building the lexicon"
            ):
                skipped_tokens.extend(batch_skipped_tokens)
                yield shard

        write_shards(iter_shards(), format, out)
    warn_skipped_tokens(skipped_tokens)


def _read_input_words(words: StrPath | Iterable[str]) -> tuple[list[str], list[WordListEntry]]:
    """Return the distinct words, and the entries that specify a lemma or a word class."""
    annotated_entries = []
    if not isinstance(words, str | os.PathLike):
        tokens = [
            word for line in words for word in parse_line_words(unicodedata.normalize("NFC", line.strip()))
        ]
    elif (transcripts := read_corpus_transcripts(words)) is not None:
        if not (tokens := [word for line in transcripts for word in tokenize_running_text(line)]):
            raise HondarkiError("the transcripts have no words. Give a corpus that has some.", words)
    elif Path(words).name.lower().removesuffix(".gz").endswith((".arpa", ".lm")):
        from hondarki_lexicon.ngram import BOS_TOKEN, EOS_TOKEN, UNK_TOKEN
        from hondarki_lexicon.ngram.arpa import read_ngrams

        tokens = [
            word
            for word in read_ngrams(words).vocabulary
            if word.lower() not in (BOS_TOKEN, EOS_TOKEN, UNK_TOKEN)
        ]
    else:
        entries = read_word_list(words)
        tokens = [entry.word for entry in entries]
        annotated_entries = [entry for entry in entries if entry.lemma or entry.word_class]
    return list(dict.fromkeys(tokens)), annotated_entries


def _create_lexicon_builder(
    annotated_entries: list[WordListEntry], lemmas: StrPath | None = None, **options: Any
) -> LexiconBuilder:
    morphology, analyses = build_word_list_morphology(annotated_entries, lemmas)
    return LexiconBuilder(morphology=morphology, analyses=analyses, **options)


def _create_batch_formatter(
    annotated_entries: list[WordListEntry], format: str, phone_alphabet: str, builder_options: dict[str, Any]
) -> Callable[[Sequence[str]], tuple[SerializedShard, list[str]]]:
    builder = _create_lexicon_builder(annotated_entries, **builder_options)

    @disable_garbage_collection()
    def format_batch(tokens: Sequence[str]) -> tuple[SerializedShard, list[str]]:
        dictionary, skipped_tokens = builder.build_entries(tokens)
        return serialize_shard(dictionary, format, phone_alphabet), skipped_tokens

    return format_batch
