"""Size limits, reading and backed-up writing of ELAN and Praat files."""

import shutil
from itertools import count
from pathlib import Path

from hondarki_common.errors import HondarkiError, logger
from hondarki_common.files import StrPath, read_text, write_atomically, write_text

TIER_FILE_SUFFIXES = (".eaf", ".textgrid")
MAX_FILE_BYTES = 1 << 28
MAX_TIERS = 1000
MAX_TIER_TIME_SECONDS = 4_000_000
"""ELAN stores times as 32-bit millisecond counts."""


def read_tier_file_text(path: StrPath, use_nfc: bool = True) -> str:
    if Path(path).is_file() and Path(path).stat().st_size > MAX_FILE_BYTES:
        raise HondarkiError(f"a tier file may hold at most {MAX_FILE_BYTES >> 20} MiB. Split it.", path)
    return read_text(path, use_nfc=use_nfc)


def check_tier_count(tier_count: int, path: StrPath) -> None:
    if not 0 <= tier_count <= MAX_TIERS:
        raise HondarkiError(
            f"a file may have at most {MAX_TIERS:,} tiers, not {tier_count:,}. Split it.", path
        )


def write_with_backup(path: Path, text: str) -> None:
    """Write `text` to `path`, first copying a differing file to PATH.N.bak: it may hold manual edits."""
    if path.is_file() and path.read_bytes() != text.encode():
        backup_path = next(
            candidate_path
            for backup_number in count(1)
            if not (candidate_path := Path(f"{path}.{backup_number}.bak")).exists()
        )
        with write_atomically(backup_path) as temporary_path:
            shutil.copy2(path, temporary_path)
        logger.info("The previous %s is backed up as %s.", path.name, backup_path)
    write_text(path, text)
