"""Text annotation with lemmas, tags, entities and multiword units, and training of its models."""

import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hondarki.annotation.io import storage
from hondarki.annotation.io.conllu_writer import format_conllu
from hondarki.annotation.io.reader import iter_text_sentences, read_file_sentences
from hondarki.annotation.mwe.matcher import MEASURE_NAMES, MultiwordUnit
from hondarki.annotation.pipeline import AnnotatorConfig, iter_annotated_sentences
from hondarki.annotation.tokenizer import split_pretokenized, split_tokens
from hondarki.annotation.truecasing import extract_names
from hondarki.annotation.types import Sentence
from hondarki_asr.tiers.files import TIER_FILE_SUFFIXES, write_with_backup
from hondarki_common.errors import HondarkiError, create_unknown_name_error, logger
from hondarki_common.files import StrPath, check_writable
from hondarki_common.gc_control import disable_garbage_collection
from hondarki_common.overwrite_guard import protect_inputs
from hondarki_common.processes import resolve_process_count
from hondarki_lexicon.dialect.config import WESTERN_AREA_GROUP

if TYPE_CHECKING:
    from hondarki_asr.corpus import Utterance


class Annotation(list[Sentence]):
    """A list of sentences, each with its `words`. `str()` serializes it as CoNLL-U."""

    def __str__(self) -> str:
        return "".join(format_conllu(self))


def annotate(
    text: str | Path,
    tokenized: bool = False,
    *,
    model: StrPath | None = None,
    detail: int = 4,
    skip: Iterable[str] = (),
    area: str = WESTERN_AREA_GROUP,
    town: str | None = None,
    rules: StrPath | None = None,
    lemmas: StrPath | None = None,
    units: StrPath | None = None,
    tiers: Sequence[str] = (),
    jobs: int | None = 1,
) -> Annotation:
    """Return lemmas, tags, entities and multiword units for a string, or for the file at a `Path`.

    `tokenized` reads one sentence per line, with space-separated tokens. `model` is a directory written by
    `train_annotator`. `detail` is from 1 (UPOS only) to 4 (all features). `skip` lists steps to disable:
    dialect, pruning, constraints, statistics, entities, units. `lemmas` is the user lexicon, and `units` a
    table of the units to label. `tiers` selects the tiers to read from an ELAN or Praat file.
    """
    config = _build_annotation_config(
        skip, model=model, detail=detail, area=area, town=town, rules=rules, lemmas=lemmas, units=units
    )
    return Annotation(
        iter_annotated_sentences(
            _read_input_sentences(text, tokenized, tiers, config.skip), config, resolve_process_count(jobs)
        )
    )


def iter_conllu_chunks(
    text: str | Path,
    tokenized: bool = False,
    tiers: Sequence[str] = (),
    jobs: int | None = None,
    **options: Any,
) -> Iterator[str]:
    """Yield the result of `annotate` as CoNLL-U chunks, without holding all of it in memory."""
    config = _build_annotation_config(**options)
    sentences = _read_input_sentences(text, tokenized, tiers, config.skip)
    return format_conllu(iter_annotated_sentences(sentences, config, resolve_process_count(jobs)))


def annotate_elan(
    path: StrPath,
    out: StrPath,
    tokenized: bool = False,
    *,
    tiers: Sequence[str] = (),
    jobs: int | None = 1,
    **options: Any,
) -> None:
    """Write an ELAN file with all tiers of the ELAN or Praat file `path`, plus annotation tiers.

    `options` are those of `annotate`. An existing file at `out` is backed up with the suffix .bak.
    """
    from hondarki.annotation.io.elan import format_annotated_eaf, read_transcribed_utterances

    source_path = Path(path)
    if source_path.suffix.lower() not in TIER_FILE_SUFFIXES:
        raise HondarkiError("tiers need times, which plain text lacks. Give an .eaf or .TextGrid file.", path)
    if Path(out).suffix.lower() != ".eaf" or Path(out).is_dir():
        raise HondarkiError("the result is an ELAN file. Name a file that ends in .eaf.", out)
    check_writable(out)
    utterances = read_transcribed_utterances(source_path, tiers)
    sentences = list(
        iter_annotated_sentences(
            _iter_utterance_sentences(utterances, tokenized),
            _build_annotation_config(**options),
            resolve_process_count(jobs),
        )
    )
    write_with_backup(
        Path(out), format_annotated_eaf(source_path, utterances, sentences, Path(out).absolute().parent)
    )


def train_annotator(*corpora: StrPath, out: StrPath, lemmas: StrPath | None = None) -> Path:
    """Train a tagger and an entity recognizer from CoNLL-U files and JSON Lines entity corpora.

    The entity recognizer is trained on the files that contain entity labels. A component without training
    data falls back to the bundled one.
    """
    from hondarki.annotation.training import read_corpora, train_components

    if not corpora:
        raise HondarkiError("training needs annotated text. Name at least one CoNLL-U file.")
    storage.check_output_directory(out)
    check_writable(out)
    with protect_inputs(out, is_recursive=True), disable_garbage_collection():
        tagged_sentences, entity_sentences = read_corpora(corpora)
        components = train_components(tagged_sentences, entity_sentences, lemmas)
    sentence_counts = {"tagged sentences": len(tagged_sentences), "entity sentences": len(entity_sentences)}
    storage.save_model(
        out, components, {"corpora": [Path(corpus_path).name for corpus_path in corpora], **sentence_counts}
    )
    logger.info(
        "Learned tags from %d sentences and entities from %d.", len(tagged_sentences), len(entity_sentences)
    )
    return Path(out)


def names(*documents: StrPath, jobs: int | None = 1, **options: Any) -> list[str]:
    """Return the names in `documents`, most frequent first, for `transcribe(extra_words=...)`."""
    return extract_names(_annotate_files(documents, _build_annotation_config(["units"], **options), jobs))


def units(
    *corpora: StrPath, by: str = "combined", min_frequency: int = 3, jobs: int | None = 1, **options: Any
) -> list[MultiwordUnit]:
    """Return noun + verb pairs ranked by the measure `by`. `options` are those of `annotate`."""
    from hondarki.annotation.mwe.association import rank_pairs

    if by not in MEASURE_NAMES:
        raise create_unknown_name_error("measure", by, MEASURE_NAMES)
    multiword_units = rank_pairs(
        _annotate_files(corpora, _build_annotation_config(["entities", "units"], **options), jobs),
        min_frequency,
    )
    return sorted(multiword_units, key=lambda unit: -getattr(unit, by))


def _annotate_files(
    paths: Sequence[StrPath], config: AnnotatorConfig, jobs: int | None
) -> Iterator[Sentence]:
    return iter_annotated_sentences(
        chain.from_iterable(_read_input_sentences(Path(path)) for path in paths),
        config,
        resolve_process_count(jobs),
    )


def _build_annotation_config(skip: Iterable[str] = (), **options: Any) -> AnnotatorConfig:
    skipped_steps = ",".join([skip] if isinstance(skip, str) else skip).replace(",", " ").lower().split()
    return AnnotatorConfig(skip=tuple(sorted(set(skipped_steps))), **options)


def _read_input_sentences(
    source: str | Path, tokenized: bool = False, tiers: Sequence[str] = (), skipped_steps: Sequence[str] = ()
) -> Iterable[Sentence]:
    if isinstance(source, Path) and source.suffix.lower() in TIER_FILE_SUFFIXES:
        from hondarki.annotation.io.elan import read_transcribed_utterances

        return _iter_utterance_sentences(read_transcribed_utterances(source, tiers), tokenized)
    if tiers:
        raise HondarkiError(f"only an ELAN or Praat file has tiers. Omit the tier '{tiers[0]}'.")
    if isinstance(source, Path):
        return read_file_sentences(source, tokenized, skipped_steps)
    return iter_text_sentences(unicodedata.normalize("NFC", source), tokenized, skipped_steps=skipped_steps)


def _iter_utterance_sentences(utterances: Iterable[Utterance], tokenized: bool) -> Iterator[Sentence]:
    for utterance in utterances:
        text = utterance.dialect_text or utterance.text
        yield Sentence(split_pretokenized(text) if tokenized else split_tokens(text), utterance.id)
