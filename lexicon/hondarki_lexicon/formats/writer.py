"""Dictionary writer: the entries, a subword dictionary's grammar, and a Kaldi directory's other files."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from hondarki_common.errors import HondarkiError, logger
from hondarki_common.files import StrPath, check_writable, is_stream, write_atomically, write_chunks
from hondarki_common.gc_control import disable_garbage_collection
from hondarki_common.overwrite_guard import protect_inputs
from hondarki_lexicon.entries import Lexicon
from hondarki_lexicon.formats import morphotactics
from hondarki_lexicon.formats.morphotactics import GrammarEntry
from hondarki_lexicon.formats.serializers import SerializedShard, serialize_shard

_GRAMMAR_FORMATTERS = {
    "htk": (".slf", morphotactics.format_slf),
    "sphinx": (".fsg", morphotactics.format_fsg),
}
_SILENCE_PHONES = {"SIL", "SPN"}
_KALDI_STATIC_FILES = {
    "silence_phones.txt": "SIL\nSPN\n",
    "optional_silence.txt": "SIL\n",
    "extra_questions.txt": "SIL SPN\n",
}
_KALDI_FILENAMES = {
    *_KALDI_STATIC_FILES,
    "lexicon.txt",
    "lexiconp.txt",
    "nonsilence_phones.txt",
    "grammar.fst.txt",
    morphotactics.JOINS_FILENAME,
}


@contextmanager
def guard_dictionary_output(output_path: StrPath | None, format: str) -> Iterator[None]:
    """Validate `output_path` for `format`. Inside the context, reading an output file is an error."""
    check_writable(output_path)
    if output_path is None or is_stream(output_path):
        yield
        return
    path = Path(output_path)
    if format == "kaldi":
        if path.is_file():
            raise HondarkiError(
                "this is a file, and a Kaldi dictionary is a directory. Specify a directory.", output_path
            )
        if other_filename := next(
            (child_path.name for child_path in path.glob("*") if child_path.name not in _KALDI_FILENAMES),
            None,
        ):
            raise HondarkiError(
                f"this directory contains other files, such as {other_filename}. Specify a new directory.",
                output_path,
            )
    elif path.is_dir():
        raise HondarkiError(
            f"this is a directory, and a {format} dictionary is a file. Specify a file.", output_path
        )
    grammar_paths = [f"{path}{_GRAMMAR_FORMATTERS[format][0]}"] if format in _GRAMMAR_FORMATTERS else []
    with protect_inputs(path, morphotactics.get_joins_path(path), *grammar_paths, is_recursive=True):
        yield


@disable_garbage_collection()
def write_dictionary(
    lexicon: Lexicon, format: str = "tsv", output_path: StrPath | None = None, phone_set: str = "sampa"
) -> None:
    """Write `lexicon` to `output_path`, a directory for Kaldi. If it is None, print the entries to stdout.

    A subword dictionary's grammar is stored in two columns in TSV, and in sidecar files in other formats.
    """
    with guard_dictionary_output(output_path, format):
        write_shards([serialize_shard(lexicon, format, phone_set)], format, output_path)


def write_shards(shards: Iterable[SerializedShard], format: str, output_path: StrPath | None) -> None:
    """Write serialized shards as `write_dictionary` does. Call it inside `guard_dictionary_output`."""
    entries: list[GrammarEntry] = []

    def iter_lines() -> Iterator[bytes]:
        for shard_index, shard in enumerate(shards):
            entries.extend(shard.entries)
            yield from (shard.lines,) if shard_index else (shard.header, shard.lines)

    if output_path is None or is_stream(output_path):
        if output_path is None:
            sys.stdout.writelines(map(bytes.decode, iter_lines()))
        else:
            write_chunks(output_path, map(bytes.decode, iter_lines()))
        if format == "kaldi" or any(entry.follows for entry in entries):
            omitted_output = "the complete dict directory" if format == "kaldi" else "the grammar too"
            logger.warning(
                "Only the entries are printed. Specify an output with -o to get %s.", omitted_output
            )
    elif format == "kaldi":
        _write_kaldi_directory(shards, Path(output_path))
    else:
        # No temporary file is renamed until all of them are completely written.
        with ExitStack() as exit_stack:
            with exit_stack.enter_context(write_atomically(output_path)).open("wb") as stream:
                stream.writelines(iter_lines())
            for path, chunks in _iter_grammar_files(entries, format, Path(output_path)):
                write_chunks(exit_stack.enter_context(write_atomically(path)), chunks)


def _iter_grammar_files(
    entries: list[GrammarEntry], format: str, dictionary_path: Path
) -> Iterator[tuple[StrPath, Iterable[str]]]:
    joins_path = morphotactics.get_joins_path(dictionary_path)
    labeled_entries = [
        entry for entry in entries if entry.follows or entry.leaves or entry.label != entry.word
    ]
    # Overwrite a stale joins table left by an earlier subword dictionary at the same path.
    if labeled_entries or joins_path.exists():
        yield joins_path, morphotactics.format_joins(labeled_entries)
    if any(entry.follows for entry in labeled_entries):
        if format == "kaldi":
            yield dictionary_path / "grammar.fst.txt", morphotactics.format_fst(entries)
        elif format in _GRAMMAR_FORMATTERS:
            suffix, format_grammar = _GRAMMAR_FORMATTERS[format]
            yield f"{dictionary_path}{suffix}", format_grammar(entries)


def _write_kaldi_directory(shards: Iterable[SerializedShard], output_directory: Path) -> None:
    entries: list[GrammarEntry] = []
    phones: set[str] = set()
    with write_atomically(output_directory) as temporary_directory:
        temporary_directory.mkdir()
        with (
            (temporary_directory / "lexicon.txt").open("wb") as lexicon_stream,
            (temporary_directory / "lexiconp.txt").open("wb") as weighted_stream,
        ):
            lexicon_stream.write(b"!SIL SIL\n<unk> SPN\n")
            weighted_stream.write(b"!SIL 1.0 SIL\n<unk> 1.0 SPN\n")
            for shard in shards:
                lexicon_stream.write(shard.lines)
                weighted_stream.write(shard.weighted_lines)
                entries += shard.entries
                phones |= shard.phones
        for filename, text in _KALDI_STATIC_FILES.items():
            write_chunks(temporary_directory / filename, [text])
        write_chunks(
            temporary_directory / "nonsilence_phones.txt",
            (f"{phone}\n" for phone in sorted(phones - _SILENCE_PHONES)),
        )
        for path, chunks in _iter_grammar_files(entries, "kaldi", temporary_directory):
            write_chunks(path, chunks)
