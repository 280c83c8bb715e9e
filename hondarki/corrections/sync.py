"""Synchronization of a corrections file with its recordings and transcripts."""

import hashlib
import os
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from hondarki.corrections.segments import DraftSegment, ReviewSegment
from hondarki.corrections.store import CorrectionStore
from hondarki_asr.corpus import Utterance
from hondarki_common.errors import logger, warn_with_names
from hondarki_common.files import StrPath, read_text

DRAFT_NBEST_SIZE = 12
_MIN_COVERED_FRACTION = 0.8


def _compute_utterance_fingerprint(utterance: Utterance) -> str:
    """Hash all but the id (inserting an earlier interval changes it) and the directory (it may move)."""
    audio_key = utterance.audio and (
        utterance.audio.name,
        utterance.audio.is_file() and utterance.audio.stat().st_size,
    )
    fingerprint_fields = (
        audio_key,
        utterance.channel,
        utterance.speaker,
        utterance.area,
        utterance.text,
        utterance.dialect_text,
        utterance.start,
        utterance.end,
    )
    return hashlib.sha256(ascii(fingerprint_fields).encode()).hexdigest()[:16]


def _generate_utterance_drafts(
    utterances: Sequence[Utterance], settings: Mapping[str, str], jobs: int | None
) -> Iterator[tuple[Utterance, list[DraftSegment]]]:
    from hondarki.api.alignment import compute_alignments, has_transcript
    from hondarki.api.transcription import transcribe
    from hondarki.corrections.drafts import generate_drafts

    logger.info("Processing the recordings. This is done once.")
    model = settings["model"]
    area, rules_path = settings["area"] or None, settings.get("rules")
    transcribed_utterances = list(filter(has_transcript, utterances))
    return generate_drafts(
        utterances,
        compute_alignments(transcribed_utterances, model, area=area, jobs=jobs, rules=rules_path)
        if transcribed_utterances
        else [],
        lambda pending_utterances: transcribe(
            *pending_utterances,
            model=model,
            area=area,
            rules=rules_path,
            nbest=DRAFT_NBEST_SIZE,
            confidence=True,
            jobs=jobs,
        ),
    )


def _get_recording_speaker_key(utterance_or_segment: Utterance | ReviewSegment) -> tuple[str, str]:
    return os.path.realpath(utterance_or_segment.audio or ""), utterance_or_segment.speaker


def _is_covered_by_corrections(
    draft_segment: DraftSegment, corrected_segments: Sequence[ReviewSegment]
) -> bool:
    overlap_seconds = sum(
        max(min(segment.end, draft_segment.end) - max(segment.start, draft_segment.start), 0)
        for segment in corrected_segments
    )
    return overlap_seconds >= _MIN_COVERED_FRACTION * (draft_segment.end - draft_segment.start) > 0


def sync_store(
    store: CorrectionStore,
    utterances: Sequence[Utterance],
    model: str | None,
    area: str | None,
    jobs: int | None,
    rules_path: StrPath | None = None,
) -> list[str]:
    """Generate draft segments for new or changed utterances, and return the ids of the unreadable ones.

    Corrected time ranges are skipped. A setting that is None keeps its stored value.
    """
    warn_with_names(
        "Utterances without an audio file, skipped",
        [utterance.id for utterance in utterances if not utterance.audio],
    )
    stored_settings = {"model": "accurate", "area": ""} | store.read_settings()
    model = str(Path(model).absolute()) if model and Path(model).is_dir() else model
    settings = {"model": model or stored_settings["model"], "area": area or stored_settings["area"]}
    if rules_path is None and "rules" in stored_settings:
        # A missing file is an error only if something must be processed again.
        settings["rules"] = stored_settings["rules"]
        rules_path = settings["rules"] if Path(settings["rules"]).is_file() else None
    if rules_path:
        rules_digest = hashlib.sha256(read_text(rules_path).encode()).hexdigest()[:16]
        settings |= {"rules": str(Path(rules_path).absolute()), "rules_digest": rules_digest}
    fingerprints = {
        utterance: _compute_utterance_fingerprint(utterance) for utterance in utterances if utterance.audio
    }
    stored_fingerprints = store.read_source_fingerprints()
    current_fingerprints = set(fingerprints.values())
    retained_fingerprints = (
        stored_fingerprints & current_fingerprints if settings.items() <= stored_settings.items() else set()
    )
    pending_utterances = [
        utterance
        for utterance, fingerprint in fingerprints.items()
        if fingerprint not in retained_fingerprints
    ]
    if not pending_utterances and retained_fingerprints == stored_fingerprints:
        return []

    drafts_by_utterance = dict(
        _generate_utterance_drafts(pending_utterances, settings, jobs) if pending_utterances else ()
    )
    unreadable_ids = [
        utterance.id for utterance in pending_utterances if utterance not in drafts_by_utterance
    ]
    if unreadable_ids and not drafts_by_utterance and not retained_fingerprints:
        return unreadable_ids  # the disk may be unmounted, so retain the existing segments
    corrections_by_key = defaultdict(list)
    for segment in store.list_segments():
        if segment.revision:
            corrections_by_key[_get_recording_speaker_key(segment)].append(segment)
    stale_fingerprints = stored_fingerprints - current_fingerprints
    outdated_ids = (
        segment.utterance
        for segments in corrections_by_key.values()
        for segment in segments
        if segment.source in stale_fingerprints
    )
    warn_with_names(
        "Changed since they were corrected. The corrections are retained", list(dict.fromkeys(outdated_ids))
    )
    drafts_by_fingerprint: dict[str, list[DraftSegment]] = defaultdict(list)
    for utterance, draft_segments in drafts_by_utterance.items():
        corrected_segments = corrections_by_key[_get_recording_speaker_key(utterance)]
        drafts_by_fingerprint[fingerprints[utterance]] += [
            segment
            for segment in draft_segments
            if not _is_covered_by_corrections(segment, corrected_segments)
        ]
    store.replace_drafts(retained_fingerprints, drafts_by_fingerprint, settings)
    return unreadable_ids
