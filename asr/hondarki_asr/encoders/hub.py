"""Resolves a pretrained encoder to a local directory whose files match its pin."""

from pathlib import Path
from typing import NamedTuple

from hondarki_asr.encoders.hub_cache import download_snapshot, find_main_snapshot, list_snapshots
from hondarki_asr.encoders.pins import EncoderPin, compute_file_digests, get_default_pin
from hondarki_common.errors import HondarkiError, logger
from hondarki_common.files import read_json


class ResolvedEncoder(NamedTuple):
    directory: Path
    pin: EncoderPin


def resolve_encoder(encoder_name: str, pin: EncoderPin | None = None) -> ResolvedEncoder:
    """Locate and verify a hub or local encoder. Network access is needed only on a cache miss.

    Without `pin`, a known hub encoder has its default pin, and any other is pinned to its current files.
    """
    is_local = Path(encoder_name).is_dir()
    pin = pin or (None if is_local else get_default_pin(encoder_name))
    if pin and pin.revision and not is_local:
        directory = _resolve_pinned_snapshot(encoder_name, pin)
    elif pin:
        directory = Path(encoder_name)
        if mismatch := pin.find_mismatch(directory):
            raise HondarkiError(
                f"this is not the encoder that the model was trained on: {mismatch}. "
                "Restore the encoder's files, or train the model again.",
                directory,
            )
    else:
        directory = Path(encoder_name) if is_local else _resolve_main_snapshot(encoder_name)
        pin = EncoderPin(None if is_local else directory.name, compute_file_digests(directory))
    _validate_encoder_directory(encoder_name, directory)
    return ResolvedEncoder(directory, pin)


def resolve_encoder_directory(encoder_name: str) -> Path:
    return resolve_encoder(encoder_name).directory


def _validate_encoder_directory(encoder_name: str, directory: Path) -> None:
    if not ((directory / "config.json").is_file() and any(directory.glob("model*.safetensors"))):
        raise HondarkiError("an encoder's directory needs config.json and model.safetensors.", directory)
    config = read_json(directory / "config.json")
    model_type = config.get("model_type") if isinstance(config, dict) else None
    if model_type != "whisper":
        raise HondarkiError(
            f"this is a '{model_type}' model. The encoder must be a Whisper, such as openai/whisper-small.",
            encoder_name,
        )


def _resolve_main_snapshot(encoder_name: str) -> Path:
    directory = find_main_snapshot(encoder_name)
    if directory and all(
        (directory / name).is_file() for name in ("config.json", "model.safetensors", "tokenizer.json")
    ):
        return directory
    return _download_encoder(encoder_name, None, "is not cached")


def _resolve_pinned_snapshot(encoder_name: str, pin: EncoderPin) -> Path:
    snapshots = list_snapshots(encoder_name)
    problem, is_damaged = "is not cached", False
    if other_revisions := sorted({snapshot.name for snapshot in snapshots if snapshot.name != pin.revision}):
        problem += f" (the cache has {', '.join(other_revisions)}, which would give different results)"
    for snapshot in snapshots:
        if snapshot.name == pin.revision:
            if (mismatch := pin.find_mismatch(snapshot)) is None:
                return snapshot
            # An interrupted download lacks files, and resumes without overwriting the others.
            is_damaged = not compute_file_digests(snapshot).items() <= pin.sha256.items()
            problem = f"is {'damaged' if is_damaged else 'incomplete'} in {snapshot} ({mismatch})"
    directory = _download_encoder(encoder_name, pin.revision, problem, is_damaged)
    if mismatch := pin.find_mismatch(directory):
        raise HondarkiError(
            f"the downloaded files are not those of revision {pin.revision}: {mismatch}. "
            "Check $HF_ENDPOINT and any proxy, and run this again.",
            directory,
        )
    return directory


def _download_encoder(
    encoder_name: str, revision: str | None, problem: str, should_overwrite: bool = False
) -> Path:
    description = f"{f'revision {revision} of ' if revision else ''}the encoder '{encoder_name}' {problem}"
    logger.warning("Fetching from huggingface.co, since %s.", description)
    try:
        return download_snapshot(encoder_name, revision, should_overwrite)
    # The hub's exceptions have no common base class, because some come from its HTTP library.
    except Exception as error:
        reason = (str(error).strip() or type(error).__name__).splitlines()[0]
        raise HondarkiError(
            f"{description} and could not be downloaded. Connect to the internet once and run this again, "
            f"or copy the directory ~/.cache/huggingface from a computer that has it. ({reason})"
        ) from None
