"""Writes transcripts or alignments in any output format."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from hondarki_asr.export.output_paths import SUFFIX_BY_TIER_FORMAT
from hondarki_common.errors import logger
from hondarki_common.files import StrPath, write_chunks

if TYPE_CHECKING:
    from hondarki_asr.recognition.results import Transcript


def write_result(
    transcripts: Sequence[Transcript],
    output_path: StrPath,
    output_format: str,
    formatter: Callable[..., Iterable[str]],
) -> None:
    """Write `transcripts`. `formatter(transcripts, output_format)` yields the text of non-tier formats."""
    if (
        all(transcript.error and not transcript.words for transcript in transcripts)
        and Path(output_path).exists()
    ):
        logger.warning("Nothing could be read, so %s is unchanged.", output_path)
    elif output_format in SUFFIX_BY_TIER_FORMAT:
        from hondarki_asr.export.tier_files import save_tiers

        save_tiers(transcripts, output_path, output_format)
    else:
        write_chunks(output_path, formatter(transcripts, output_format))
