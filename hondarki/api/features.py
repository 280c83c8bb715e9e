"""Exporting features for Kaldi."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import NamedTemporaryFile, TemporaryDirectory
from typing import BinaryIO, NamedTuple

import numpy as np

from hondarki_asr.corpus import Utterance, collect_utterances
from hondarki_asr.corpus.kaldi_io import ARK_FILENAME, SCP_FILENAME, ArchiveEntry, write_archive
from hondarki_asr.corpus.progress import report_unreadable_recordings
from hondarki_asr.corpus.speakers import group_by_speaker
from hondarki_asr.features.frontend import FeatureConfig, select_feature_config
from hondarki_asr.features.mfcc import (
    FRAME_LENGTH_SECONDS,
    SPLICE_CONTEXT_FRAMES,
    build_delta_matrix,
    splice_frames,
)
from hondarki_common.errors import HondarkiError, warn_with_names
from hondarki_common.executor import create_executor
from hondarki_common.files import StrPath, check_writable
from hondarki_common.overwrite_guard import protect_inputs
from hondarki_common.progress import track_progress

_BLOCK_FRAME_COUNT = 4096


class _SpooledFeatures(NamedTuple):
    """One speaker's cepstra, spooled to a temporary file until their mean is known."""

    path: Path
    row_ranges: dict[str, range]
    cepstral_mean: np.ndarray
    errors_by_id: dict[str, str]


def _spool_speaker_features(
    speaker_utterances: Sequence[Utterance], feature_config: FeatureConfig, spool_directory: Path
) -> _SpooledFeatures:
    row_ranges = {}
    errors_by_id = {}
    speaker_sum = np.zeros(feature_config.size)
    row_count = 0
    with NamedTemporaryFile(dir=spool_directory, delete=False) as stream:
        for utterance in speaker_utterances:
            first_row, utterance_sum = row_count, np.zeros(feature_config.size)
            try:
                for block in feature_config.iter_feature_blocks(utterance):
                    stream.write(block.tobytes())
                    row_count += len(block)
                    utterance_sum = utterance_sum + block.sum(axis=0, dtype=np.float64)
                if row_count == first_row:  # Kaldi cannot read a matrix that has columns but no rows
                    min_duration_text = f"{FRAME_LENGTH_SECONDS * 1000:g} ms"
                    raise HondarkiError(
                        f"'{utterance.id}' is under {min_duration_text} long. Remove it from the input.",
                        utterance.audio,
                    )
                row_ranges[utterance.id] = range(first_row, row_count)
                speaker_sum = speaker_sum + utterance_sum
            except HondarkiError as error:
                errors_by_id[utterance.id] = str(error)
    cepstral_mean = (speaker_sum / max(sum(map(len, row_ranges.values())), 1)).astype(np.float32)
    return _SpooledFeatures(Path(stream.name), row_ranges, cepstral_mean, errors_by_id)


def _iter_feature_blocks(
    stream: BinaryIO, row_range: range, cepstral_mean: np.ndarray, delta_transform: np.ndarray | None
) -> Iterator[np.ndarray]:
    for block_start in row_range[::_BLOCK_FRAME_COUNT]:
        context_start = max(block_start - SPLICE_CONTEXT_FRAMES, row_range.start)
        context_end = min(block_start + _BLOCK_FRAME_COUNT + SPLICE_CONTEXT_FRAMES, row_range.stop)
        stream.seek(context_start * cepstral_mean.nbytes)
        block = np.frombuffer(
            stream.read((context_end - context_start) * cepstral_mean.nbytes), np.float32
        ).reshape(-1, len(cepstral_mean))
        frames = block if delta_transform is None else splice_frames(block - cepstral_mean) @ delta_transform
        yield frames[block_start - context_start :][:_BLOCK_FRAME_COUNT]


def _build_kaldi_keys(utterances: Sequence[Utterance]) -> dict[str, str]:
    key_by_id = {utterance.id: "_".join(utterance.id.split()) for utterance in utterances}
    renamed_ids = [utterance_id for utterance_id, key in key_by_id.items() if key != utterance_id]
    if len(set(key_by_id.values())) < len(key_by_id):
        raise HondarkiError(f"Kaldi allows no spaces in an id, such as '{renamed_ids[0]}'. Rename it.")
    warn_with_names("Ids written with _ for a space, since Kaldi allows none", renamed_ids)
    return key_by_id


def features(
    *inputs: StrPath,
    out: StrPath,
    raw: bool = False,
    sample_rate: int | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    allow_commands: bool = False,
) -> list[str]:
    """Write feats.ark and feats.scp to the directory `out`, and return the ids that could not be read.

    A frame has 13 MFCCs with per-speaker mean normalization, plus deltas and delta-deltas.
    With `raw`, it has only the unnormalized MFCCs.
    """
    output_directory = Path(out).absolute()
    check_writable(output_directory / ARK_FILENAME)
    with protect_inputs(output_directory / ARK_FILENAME, output_directory / SCP_FILENAME):
        utterances = collect_utterances(inputs, allow_commands=allow_commands)
    feature_config = select_feature_config(utterances, sample_rate)
    speaker_groups = group_by_speaker(utterances)
    key_by_id = _build_kaldi_keys(utterances)
    delta_transform = None if raw else build_delta_matrix(feature_config.size)
    column_count = feature_config.size if delta_transform is None else delta_transform.shape[1]
    errors_by_id: dict[str, str] = {}

    def iter_archive_entries() -> Iterator[ArchiveEntry]:
        for spooled_features in track_progress(
            executor.map_items(
                _spool_speaker_features, speaker_groups, feature_config, Path(spool_directory)
            ),
            "Computing features",
            len(speaker_groups),
        ):
            with spooled_features.path.open("rb") as stream:
                for utterance_id, row_range in spooled_features.row_ranges.items():
                    yield ArchiveEntry(
                        key_by_id[utterance_id],
                        (len(row_range), column_count),
                        _iter_feature_blocks(
                            stream, row_range, spooled_features.cepstral_mean, delta_transform
                        ),
                    )
            spooled_features.path.unlink()
            errors_by_id.update(spooled_features.errors_by_id)
        if len(report_unreadable_recordings(errors_by_id.items())) == len(utterances):
            raise HondarkiError("no recording could be read. Check the paths and the files.")

    output_directory.mkdir(parents=True, exist_ok=True)
    with (
        TemporaryDirectory(prefix=".new-", dir=output_directory) as spool_directory,
        create_executor(jobs, scheduler) as executor,
    ):
        write_archive(iter_archive_entries(), output_directory)
    return list(errors_by_id)
