"""Shared test helpers: encoding and CSV dialect variants, injection labels and a mutation fuzzer."""

import csv
import io
import random
import re
import unicodedata

import pytest

from hondarki import HondarkiError

TEXT_FILE_VARIANTS = {
    "byte-order mark": lambda text: text.encode("utf-8-sig"),
    "UTF-16": lambda text: text.encode("utf-16"),
    "Windows-1252": lambda text: text.encode("cp1252"),
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "decomposed": lambda text: unicodedata.normalize("NFD", text).encode(),
    "no final newline": lambda text: text.rstrip("\n").encode(),
    "blank lines": lambda text: ("\n" + text.replace("\n", "\n\n", 1) + "\n\n").encode(),
}


def _create_table_encoder(transform_rows=lambda rows: rows, **dialect_options):
    def encode_table(text):
        stream = io.StringIO()
        rows = transform_rows([line.split("\t") for line in text.splitlines()])
        csv.writer(stream, **{"delimiter": "\t", **dialect_options}).writerows(rows)
        return stream.getvalue().encode()

    return encode_table


TABLE_FILE_VARIANTS = TEXT_FILE_VARIANTS | {
    "commas": _create_table_encoder(delimiter=","),
    "semicolons": _create_table_encoder(delimiter=";"),
    "quotes": _create_table_encoder(delimiter=",", quoting=csv.QUOTE_ALL),
    "header case": _create_table_encoder(lambda rows: [[name.title() for name in rows[0]], *rows[1:]]),
    "title row": _create_table_encoder(
        lambda rows: [["Field notes"] + [""] * (len(rows[0]) - 1), *rows], delimiter=";"
    ),
    "empty rows": _create_table_encoder(
        lambda rows: [rows[0], [""] * len(rows[0]), *rows[1:]], delimiter=","
    ),
}

INJECTION_LABELS = ["<script>alert(1)</script>", "=SUM(A1:A2)", "$(touch pwned);`id`|x&y"]

_INVALID_TOKENS = [
    b"",
    b"-1",
    b"0",
    b"1e999",
    b"nan",
    b"9" * 30,
    b"null",
    b"[]",
    b"{}",
    b'"',
    b"\t",
    b"\n",
    b"\xff",
    b"(",
    b"*",
]


def iter_mutations(original_bytes, mutation_count, seed=0):
    """Yield `mutation_count` mutated copies of `original_bytes`.

    Each has up to four edits. An edit truncates the data, or deletes, duplicates or replaces a token or line.
    """
    rng = random.Random(seed)
    for _ in range(mutation_count):
        mutated_bytes = original_bytes
        for _ in range(rng.choice([1, 1, 2, 4])):
            use_lines = rng.random() < 0.3
            chunks = (
                mutated_bytes.splitlines(keepends=True)
                if use_lines
                else re.findall(rb"(?s)[\w.]+|.", mutated_bytes)
            ) or [b""]
            target_index, source_index = rng.randrange(len(chunks)), rng.randrange(len(chunks))
            match rng.randrange(8):
                case 0:
                    del chunks[target_index:]
                case 1:
                    del chunks[target_index]
                case 2:
                    chunks[target_index] *= 2
                case 3:
                    chunks[target_index] = chunks[source_index]
                case _:
                    chunks[target_index] = rng.choice(_INVALID_TOKENS)
            mutated_bytes = b"".join(chunks)
        yield mutated_bytes


def fuzz_file(path, read_file, mutation_count=200, seed=0):
    """Call `read_file` on mutations of the file at `path`, and return how many it rejects.

    Any exception other than `HondarkiError` fails the test. The file is restored afterwards.
    """
    original_bytes = path.read_bytes()
    read_file()
    rejection_count = 0
    for mutated_bytes in iter_mutations(original_bytes, mutation_count, seed):
        path.write_bytes(mutated_bytes)
        try:
            read_file()
        except HondarkiError:
            rejection_count += 1
        except Exception as error:
            raise AssertionError(f"{error!r} from {mutated_bytes[:2000]!r}") from error
    path.write_bytes(original_bytes)
    return rejection_count


def require_encoder(encoder_name):
    """Download the encoder if it is not cached; skip the test if that fails."""
    from hondarki_asr.encoders.hub import resolve_encoder_directory

    try:
        resolve_encoder_directory(encoder_name)
    except HondarkiError:
        pytest.skip(f"needs the encoder {encoder_name}")
