"""The pin that identifies the exact encoder files that a model was trained on."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from pydantic import Field

from hondarki_common.cache import read_cache_file, write_cache_file
from hondarki_common.files import get_bundled_path, read_json
from hondarki_common.validation import validate_config

ENCODER_FILE_PATTERNS = ["config.json", "model*.safetensors", "tokenizer.json"]
COMMIT_PATTERN = "^[0-9a-f]{40}$"
_MIN_MEMOIZED_FILE_BYTES = 1 << 24


@dataclass(frozen=True)
class EncoderPin:
    revision: Annotated[str, Field(pattern=COMMIT_PATTERN)] | None
    """The hub commit, or None for a local directory."""
    sha256: Annotated[dict[str, Annotated[str, Field(pattern="^[0-9a-f]{64}$")]], Field(min_length=1)]
    """The digest of each file, by name."""

    def find_mismatch(self, encoder_directory: Path) -> str | None:
        """Describe the first file in `encoder_directory` that is missing or differs from this pin."""
        digests = compute_file_digests(encoder_directory)
        # An additional weight file would override pinned tensors.
        for name in sorted({*self.sha256, *(name for name in digests if name.endswith(".safetensors"))}):
            if name not in digests:
                return f"{name} is missing"
            if digests[name] != self.sha256.get(name):
                return f"{name} has SHA-256 {digests[name]}, expected {self.sha256.get(name, 'no such file')}"
        return None


def get_default_pin(encoder_name: str) -> EncoderPin | None:
    """Return the pin of a known hub encoder, which models without an `encoder_pin` were trained on."""
    stored_pin = read_json(get_bundled_path("models", "encoders.json")).get(encoder_name)
    return validate_config(EncoderPin, stored_pin) if stored_pin else None


def compute_file_digests(encoder_directory: Path) -> dict[str, str]:
    return {
        path.name: _compute_file_digest(path)
        for pattern in ENCODER_FILE_PATTERNS
        for path in sorted(encoder_directory.glob(pattern))
        if path.is_file()
    }


def _compute_file_digest(path: Path) -> str:
    """Return the SHA-256 of `path`. A gigabyte takes a second, so it is cached until the file is written."""
    status = path.stat()
    if status.st_size < _MIN_MEMOIZED_FILE_BYTES:
        return hashlib.sha256(path.read_bytes()).hexdigest()
    file_version = repr((status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns))
    entry_parts = "digests", hashlib.sha256(bytes(path.resolve())).hexdigest()[:32]
    cached_version, _, digest = (read_cache_file(*entry_parts) or b"").decode().partition("\n")
    if cached_version != file_version:
        with path.open("rb") as stream:
            digest = hashlib.file_digest(stream, "sha256").hexdigest()
        write_cache_file(f"{file_version}\n{digest}".encode(), *entry_parts)
    return digest
