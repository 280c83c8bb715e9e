"""The on-disk cache of compiled decoding graphs, with their n-gram and label arrays."""

import hashlib
import os
import shutil
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict
from functools import lru_cache, partial
from pathlib import Path

import numpy as np

from hondarki_asr.decoder.beam_search import NgramArrays
from hondarki_asr.decoder.nbest import EMPTY_NGRAM, LabelTable
from hondarki_asr.fst.context_expansion import ARC_DTYPE, StateGraph
from hondarki_asr.fst.topology import Topology
from hondarki_asr.hclg.decoding_graph import DecodingGraph, GraphConfig
from hondarki_asr.pronunciation.model import PronunciationModel
from hondarki_common.cache import iter_cache_paths, write_cache_entry
from hondarki_common.checksums import is_intact_directory, write_checksum_manifest
from hondarki_common.errors import logger
from hondarki_common.files import (
    LIBRARY_PACKAGES,
    get_bundled_path,
    get_package_directory,
    is_stream,
    write_atomically,
)
from hondarki_common.overwrite_guard import register_input

MAX_CACHED_GRAPH_COUNT = 12
_NGRAM_ARRAY_NAMES = NgramArrays._fields[:6]
_METADATA_ARRAY_NAMES = DecodingGraph._fields[2:-1]


def _save_cached_graph(decoding_graph: DecodingGraph, graph_directory: Path) -> None:
    state_graph, (label_words, label_costs, ngram), *_ = decoding_graph
    arrays = {
        **{name: getattr(decoding_graph, name) for name in _METADATA_ARRAY_NAMES},
        **state_graph._asdict(),
        **{f"ngram_{name}": getattr(ngram, name) for name in _NGRAM_ARRAY_NAMES},
        **{"label_words": label_words, "label_costs": label_costs, "ngram_numbers": np.array(ngram[6:])},
    }
    with write_atomically(graph_directory) as temporary_directory:
        temporary_directory.mkdir()
        for name, array in arrays.items():
            np.save(temporary_directory / name, array)
        write_checksum_manifest(temporary_directory)
    with suppress(FileNotFoundError):  # a concurrent process is also evicting entries
        cache_entries = sorted(graph_directory.parent.glob("[0-9a-f]*"), key=os.path.getmtime)
        for stale_entry in cache_entries[:-MAX_CACHED_GRAPH_COUNT]:
            shutil.rmtree(stale_entry, ignore_errors=True)


def _load_cached_graph(graph_directory: Path) -> DecodingGraph:
    # Copy-on-write arrays are writable, so Numba reuses the decoder compiled for in-memory arrays.
    arrays = {path.stem: np.asarray(np.load(path, mmap_mode="c")) for path in graph_directory.glob("*.npy")}
    ngram = NgramArrays._make(
        [*(arrays[f"ngram_{name}"] for name in _NGRAM_ARRAY_NAMES), *arrays["ngram_numbers"].tolist()]
    )
    label_table = LabelTable(
        arrays["label_words"], arrays["label_costs"], ngram if ngram.vocabulary_size else EMPTY_NGRAM
    )
    arrays["arcs"] = arrays["arcs"].view(ARC_DTYPE)  # .npy drops the `align` flag, which Numba specializes on
    state_graph = StateGraph._make(arrays[name] for name in StateGraph._fields)
    return DecodingGraph._make(
        [state_graph, label_table, *(arrays[name] for name in _METADATA_ARRAY_NAMES), graph_directory.name]
    )


@lru_cache(maxsize=1)
def compute_installation_fingerprint() -> bytes:
    """Return a fingerprint of the code and bundled data that graphs and training depend on."""
    directories = (
        *map(get_package_directory, LIBRARY_PACKAGES),
        *map(get_bundled_path, ("dialect", "lm", "morphology", "phonology")),
    )
    file_fingerprints = []
    for directory in directories:
        for parent_directory, subdirectories, filenames in os.walk(directory):
            subdirectories[:] = [
                subdirectory for subdirectory in subdirectories if subdirectory != "__pycache__"
            ]
            file_fingerprints += [
                (
                    filename,
                    (file_status := Path(parent_directory, filename).stat()).st_size,
                    file_status.st_mtime_ns,
                )
                for filename in filenames
            ]
    return repr(sorted(file_fingerprints)).encode()


def _list_input_files(input_path: Path) -> Iterable[Path]:
    """Return an input's files: a dictionary may be a directory or have a sidecar morphotactics file."""
    if input_path.is_dir():
        return sorted(path for path in input_path.iterdir() if path.is_file())
    from hondarki_lexicon.formats.morphotactics import get_joins_path

    return [path for path in (input_path, get_joins_path(input_path)) if path.is_file()]


def _compute_cache_key(
    graph_config: GraphConfig, topology: Topology, pronunciation_model: PronunciationModel
) -> str:
    digest = hashlib.sha256(compute_installation_fingerprint())
    digest.update(
        repr((topology.phones, topology.is_ctc, topology.columns.shape, pronunciation_model)).encode()
    )
    for array in (topology.columns, topology.self_loop_costs, topology.forward_costs):
        digest.update(array.tobytes())
    for name, value in asdict(graph_config).items():
        digest.update(f"{name}={isinstance(value, Path) or value}".encode())
        if isinstance(value, Path) and is_stream(value):
            digest.update(os.urandom(16))  # a stream is readable only once, so it cannot be hashed
        for path in _list_input_files(value) if isinstance(value, Path) else ():
            register_input(path)
            with path.open("rb") as stream:
                digest.update(hashlib.file_digest(stream, "sha256").digest())
    return digest.hexdigest()[:32]


def load_decoding_graph(
    graph_config: GraphConfig, topology: Topology, pronunciation_model: PronunciationModel
) -> DecodingGraph:
    cache_key = _compute_cache_key(graph_config, topology, pronunciation_model)
    # The compiled search does not check bounds, so it must never receive a damaged array.
    for graph_directory in filter(is_intact_directory, iter_cache_paths("graphs", cache_key)):
        try:
            graph = _load_cached_graph(graph_directory)
        except FileNotFoundError, KeyError:  # a concurrent process evicted it
            continue
        for warning in graph.warnings.tolist():
            logger.warning("%s", warning)
        with suppress(OSError):
            os.utime(graph_directory)
        return graph

    from hondarki_asr.hclg.compiler import compile_decoding_graph

    graph = compile_decoding_graph(graph_config, topology, pronunciation_model)
    write_cache_entry(partial(_save_cached_graph, graph), "graphs", cache_key)
    return graph._replace(cache_key=cache_key)
