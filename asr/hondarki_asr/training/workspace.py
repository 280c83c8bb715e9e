"""The work directory and phone inventory, shared by HMM-GMM and CTC training."""

import hashlib
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from hondarki_asr.corpus import Utterance
from hondarki_asr.hclg.cache import compute_installation_fingerprint
from hondarki_asr.models.store import MAX_PHONE_COUNT
from hondarki_asr.pronunciation.lookup import collect_lexicon_phones
from hondarki_asr.pronunciation.model import PronunciationModel, select_fallback_phones
from hondarki_asr.pronunciation.supervisions import SupervisionSet
from hondarki_asr.recognition.checkpoint import compute_source_fingerprint
from hondarki_common.errors import HondarkiError, logger
from hondarki_common.files import remove_directory
from hondarki_lexicon.entries import Lexicon
from hondarki_lexicon.phonology.phones import PHONES

MIN_PHONE_OCCURRENCE_COUNT = 10
"""A Basque phone needs more occurrences than this, or it uses the model of its fallback phone."""


@contextmanager
def open_work_directory(
    output_directory: Path, utterances: Sequence[Utterance], *fingerprint_inputs: Any
) -> Iterator[Path]:
    """Yield a locked directory beside the model, shared by cluster workers. Interrupted runs resume there."""
    digest = hashlib.sha256(compute_installation_fingerprint() + repr(fingerprint_inputs).encode())
    for utterance in utterances:
        digest.update(compute_source_fingerprint(utterance))
    resolved_directory = output_directory.resolve()
    work_root = resolved_directory.parent / f".{resolved_directory.name}.hondarki-work"
    work_directory, is_finished = work_root / digest.hexdigest()[:16], False
    try:
        acquired_lock = FileLock(work_root / "lock").acquire(blocking=False)
    except Timeout:
        raise HondarkiError(
            "another run is training this model. Wait for it, or choose another directory.", output_directory
        ) from None
    try:
        with acquired_lock:
            for stale_directory in [
                path for path in work_root.iterdir() if path.is_dir() and path != work_directory
            ]:
                remove_directory(stale_directory)
            try:
                yield work_directory
                is_finished = True
            except HondarkiError:
                is_finished = True
                raise
            finally:
                if is_finished:
                    remove_directory(work_directory)
    finally:
        if is_finished:
            shutil.rmtree(work_root, ignore_errors=True)


def build_phone_inventory(
    supervision_set: SupervisionSet, dictionary: Lexicon | None, tied_phones: Mapping[str, str] | None = None
) -> tuple[list[str], PronunciationModel]:
    """Return the modeled phones, and a pronunciation model with a fallback for each other phone.

    A key of `tied_phones` always uses the model of the phone that it maps to.
    """
    phone_counts, tied_phones = supervision_set.compute_phone_counts(), tied_phones or {}
    for phone, target_phone in tied_phones.items():
        phone_counts[target_phone] += phone_counts.pop(phone, 0)
    count_threshold = MIN_PHONE_OCCURRENCE_COUNT if supervision_set.is_basque else 0
    phones = sorted(phone for phone, count in phone_counts.items() if count > count_threshold) or sorted(
        +phone_counts
    )
    if not 0 < len(phones) <= MAX_PHONE_COUNT:
        raise HondarkiError(
            f"the transcripts use {len(phones)} phones, not 1 to {MAX_PHONE_COUNT}. Check the dictionary."
        )
    tied_fallbacks = {
        phone: target_phone for phone, target_phone in tied_phones.items() if target_phone in phones
    }
    required_phones = set(PHONES) if supervision_set.is_basque else collect_lexicon_phones(dictionary or {})
    if fallbacks := select_fallback_phones(
        required_phones - {*phones, *tied_fallbacks}, phones, supervision_set.is_basque
    ):
        fallback_summary = ", ".join(
            f"{phone} as {fallback_phone}" for phone, fallback_phone in fallbacks.items()
        )
        logger.info("Phones with too little data, and their fallback phones: %s", fallback_summary)
    return phones, PronunciationModel(supervision_set.is_basque, fallbacks | tied_fallbacks)
