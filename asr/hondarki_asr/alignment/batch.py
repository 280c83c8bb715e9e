"""Batch alignment of utterances, with one job per speaker."""

from collections.abc import Sequence
from itertools import chain

from hondarki_asr.alignment.forced_aligner import AlignmentJob, ForcedAligner
from hondarki_asr.alignment.results import Alignment
from hondarki_asr.alignment.tokens import build_alignment_tokens
from hondarki_asr.corpus import Utterance
from hondarki_asr.corpus.progress import report_unreadable_recordings
from hondarki_asr.corpus.speakers import group_by_speaker
from hondarki_asr.recognition.recordings import assign_recordings
from hondarki_asr.recognition.threads import limit_model_threads
from hondarki_common.executor import Executor
from hondarki_common.files import StrPath
from hondarki_common.progress import create_progress_bar
from hondarki_lexicon.entries import Lexicon


def align_utterances(
    aligner: ForcedAligner,
    utterances: Sequence[Utterance],
    dictionary: Lexicon | None,
    executor: Executor,
    area: str | None = None,
    town: str | None = None,
    rules_path: StrPath | None = None,
) -> list[Alignment]:
    utterance_tokens, lexicon = build_alignment_tokens(
        utterances, dictionary, aligner.model.pronunciation_model, area, town, rules_path
    )
    tokens_by_id = {
        utterance.id: tokens for utterance, tokens in zip(utterances, utterance_tokens, strict=True)
    }
    speaker_groups = group_by_speaker(utterances)
    jobs = (
        AlignmentJob(
            speaker_utterances,
            speaker_tokens,
            {token.lexicon_key: lexicon[token.lexicon_key] for tokens in speaker_tokens for token in tokens},
        )
        for speaker_utterances in speaker_groups
        for speaker_tokens in [[tokens_by_id[utterance.id] for utterance in speaker_utterances]]
    )
    alignments_by_id = {}
    with (
        limit_model_threads(aligner.model, executor.worker_count, len(speaker_groups)),
        create_progress_bar("Aligning", len(utterances)) as advance_progress,
    ):
        aligner.set_progress_callback(advance_progress)
        for alignment in chain.from_iterable(executor.map_items(aligner.align_job, jobs)):
            alignments_by_id[alignment.id] = alignment
            aligner.mark_finished(alignment.id)
    alignments = [alignments_by_id[utterance.id] for utterance in utterances]
    assign_recordings(alignments, utterances)
    report_unreadable_recordings((alignment.id, alignment.error) for alignment in alignments)
    return alignments
