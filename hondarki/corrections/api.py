"""Transcript correction in a local web page."""

from collections.abc import Collection
from pathlib import Path

from hondarki.corrections.export import export_corrected_segments
from hondarki.corrections.server import ReviewServer
from hondarki.corrections.store import STORE_SUFFIX, CorrectionStore
from hondarki.corrections.sync import sync_store
from hondarki_asr.corpus.inputs import TRANSCRIPT_SUFFIXES, find_sidecar_files, read_sources
from hondarki_common.errors import HondarkiError
from hondarki_common.files import StrPath, check_writable
from hondarki_common.overwrite_guard import protect_inputs, register_input


def review(
    path: StrPath,
    model: StrPath | None = None,
    text: StrPath | None = None,
    tiers: Collection[str] = (),
    area: str | None = None,
    channel: int | None = None,
    corrections: StrPath | None = None,
    port: int | None = None,
    jobs: int | None = None,
    rules: StrPath | None = None,
) -> ReviewServer:
    """Return a server for the review page. Open its `.url`, and call its `.serve_forever()`.

    `path` is any input of `align`, with or without transcripts, or a corrections file. Corrections are stored
    in `corrections`, by default `path` with `.review` appended. Only new or changed recordings and
    transcripts are reprocessed; if `model`, `area` or `rules` has changed, all uncorrected segments are.
    """
    store_path = _resolve_corrections_path(path, corrections)
    export_path = store_path.absolute().with_suffix(".corrected.tsv")
    unreadable_ids = []
    if Path(path).suffix == STORE_SUFFIX:
        store = _open_existing_store(store_path)
    else:
        check_writable(store_path)
        with protect_inputs(store_path, export_path):
            utterances = read_sources([path], text, tiers, allow_commands=True, channel=channel)[0]
        # `read_sources` only lists commands. None runs: its utterance has no audio file and is rejected here.
        for utterance in utterances:
            if utterance.audio is None:
                remedy = "Name its audio file in wav.scp, and not a command."
                raise HondarkiError(f"the page needs a recording of '{utterance.id}' to play. {remedy}", path)
        store_path.parent.mkdir(parents=True, exist_ok=True)
        store = CorrectionStore(store_path)
        unreadable_ids = sync_store(
            store, utterances, None if model is None else str(model), area, jobs, rules
        )
    if not store.list_segments():
        raise HondarkiError("no speech was found to review. Check the recordings.", path)
    return ReviewServer(store, export_path, port, unreadable_ids)


def export_corrections(
    path: StrPath, out: StrPath, corrections: StrPath | None = None, text: StrPath | None = None
) -> int:
    """Write the edited or checked segments of `path` as the corpus `out`, and return their count."""
    store = _open_existing_store(_resolve_corrections_path(path, corrections))
    with protect_inputs(out):
        audio_paths = {segment.audio for segment in store.list_segments()}
        sidecar_paths = (
            sidecar_path
            for audio_path in audio_paths
            for sidecar_path in find_sidecar_files(audio_path, TRANSCRIPT_SUFFIXES)
        )
        for input_path in (path, text or path, *sidecar_paths):
            register_input(input_path)
    return export_corrected_segments(store, Path(out))


def _resolve_corrections_path(input_path: StrPath, corrections_path: StrPath | None) -> Path:
    return Path(
        corrections_path
        or (
            input_path
            if Path(input_path).suffix == STORE_SUFFIX
            else f"{Path(input_path).resolve()}{STORE_SUFFIX}"
        )
    )


def _open_existing_store(path: Path) -> CorrectionStore:
    if not path.is_file():
        raise HondarkiError(
            "there is no such corrections file. Run `hondarki review` on the recordings.", path
        )
    return CorrectionStore(path)
