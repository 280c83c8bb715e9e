"""Aligning transcripts with recordings, and writing ELAN and Praat files."""

from collections import Counter
from collections.abc import Collection, Sequence
from pathlib import Path

from hondarki_asr.alignment.batch import align_utterances
from hondarki_asr.alignment.forced_aligner import ForcedAligner
from hondarki_asr.alignment.results import Alignment
from hondarki_asr.corpus import Utterance
from hondarki_asr.corpus.inputs import read_sources
from hondarki_asr.export.alignments import serialize_alignments
from hondarki_asr.export.output_paths import (
    merges_linked_recordings,
    protect_source_files,
    resolve_output_format,
    validate_output_path,
)
from hondarki_asr.export.tier_files import save_tiers
from hondarki_asr.export.writer import write_result
from hondarki_asr.models.store import resolve_model_directory
from hondarki_asr.recognition.results import Transcript
from hondarki_common.errors import HondarkiError, logger, warn_with_names
from hondarki_common.executor import create_executor
from hondarki_common.files import StrPath


def align(
    *inputs: StrPath,
    model: StrPath = "accurate",
    text: StrPath | None = None,
    tiers: Collection[str] = (),
    lexicon: StrPath | None = None,
    area: str | None = None,
    town: str | None = None,
    channel: int | None = None,
    format: str | None = None,
    out: StrPath | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    allow_commands: bool = False,
    rules: StrPath | None = None,
) -> list[Alignment]:
    """Return an alignment for each transcribed utterance: `.words` with phones, `.sentences` and `.flags`.

    An input is a corpus, an ELAN or Praat file (of which `tiers` are read), or a recording whose transcript
    is a sidecar file or the file `text`. Transcripts may be standard or dialect, and may be approximate.
    The result is also written to `out`, in `format` or else in the format inferred from its suffix.
    `channel` is 1-based; by default the channels are downmixed. `rules` extends the bundled dialect rules.
    """
    format = resolve_output_format(format, out, "tsv")
    with protect_source_files(format, out):
        all_utterances, sources = read_sources(inputs, text, tiers, allow_commands, channel)
        if not (utterances := list(filter(has_transcript, all_utterances))):
            raise HondarkiError(
                "there is no transcript to align. Put a .txt, .eaf or .TextGrid file beside each recording, "
                "or run `hondarki transcribe`.",
                inputs[0],
            )
        warn_with_names(
            "Audio without a transcript, left out",
            [utterance.id for utterance in all_utterances if not has_transcript(utterance)],
        )
        merged_sources = sources if merges_linked_recordings(format, out) else {}
        recording_keys = {
            merged_sources.get(utterance.audio) or utterance.audio or utterance.command or utterance.id
            for utterance in utterances
        }
        validate_output_path(format, out, len(recording_keys))
        alignments = compute_alignments(utterances, model, lexicon, area, town, jobs, scheduler, rules)
    for alignment in alignments:
        alignment.source = sources.get(alignment.audio)
    if flag_counts := Counter(flag.kind for alignment in alignments for flag in alignment.flags):
        logger.warning(
            "Flagged segments: %s.", ", ".join(f"{count} {kind}" for kind, count in flag_counts.items())
        )
        warn_with_names(
            "Transcripts that do not fully match the audio",
            [alignment.id for alignment in alignments if alignment.flags],
        )
    if out is not None:
        write_result(alignments, out, format, serialize_alignments)
    return alignments


def has_transcript(utterance: Utterance) -> bool:
    return bool(utterance.text or utterance.dialect_text)


def compute_alignments(
    utterances: Sequence[Utterance],
    model: StrPath,
    lexicon: StrPath | None = None,
    area: str | None = None,
    town: str | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    rules: StrPath | None = None,
) -> list[Alignment]:
    with create_executor(jobs, scheduler) as executor:
        aligner = ForcedAligner(resolve_model_directory(model))
        return align_utterances(
            aligner, utterances, aligner.load_dictionary(lexicon), executor, area, town, rules
        )


def format_alignments(alignments: Sequence[Alignment], format: str = "tsv") -> str:
    """Serialize `alignments` as tsv, json or ctm, or, for a single recording, as srt or vtt."""
    return "".join(serialize_alignments(alignments, format))


def write_tiers(
    transcripts: Sequence[Transcript], out: StrPath | None, format: str | None = None
) -> list[Path]:
    """Write transcripts or alignments as `eaf` or `textgrid`, to a file, a directory or standard output.

    Without `format`, the suffix of an output file selects the format; any other `out` defaults to `eaf`.
    Each file begins with the tiers of the recording's source file, if that file has the same format.
    """
    inferred_format = resolve_output_format(None, None if out and Path(out).is_dir() else out, "eaf")
    return save_tiers(transcripts, out, format.lower() if format else inferred_format)
