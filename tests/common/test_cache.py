import errno
import os
import sys

import pytest

from hondarki_common import cache
from hondarki_common.matplotlib_config import configure_matplotlib_directory
from tests.fixtures.cache import configure_unwritable_cache
from tests.fixtures.damage import DAMAGE_KINDS, damage_file


@pytest.mark.parametrize("damage_kind", DAMAGE_KINDS)
@pytest.mark.parametrize("repeat_count", [1, 200_000])
def test_damaged_file_is_a_cache_miss(damage_kind, repeat_count):
    cache.write_cache_file(content := b"abc" * repeat_count, "test", "entry")
    assert cache.read_cache_file("test", "entry") == content
    damage_file(cache.get_cache_directory("test") / "entry", damage_kind)
    assert cache.read_cache_file("test", "entry") is None


def test_unwritable_cache_falls_back_to_a_private_directory(monkeypatch, tmp_path):
    temporary_directory, _ = configure_unwritable_cache(monkeypatch, tmp_path)
    cache.write_cache_file(b"content", "test", "entry")
    assert cache.read_cache_file("test", "entry") == b"content"
    (fallback_root,) = temporary_directory.iterdir()
    assert cache.get_cache_directory("test") == fallback_root / "test"
    assert fallback_root.stat().st_mode & 0o777 == 0o700


@pytest.mark.parametrize("defect", ["mode", "parent mode", "symlink", "owner"])
def test_fallback_that_another_user_controls_is_not_used(monkeypatch, tmp_path, defect):
    temporary_directory, _ = configure_unwritable_cache(monkeypatch, tmp_path)
    cache.write_cache_file(b"foreign", "test", "entry")
    (fallback_root,) = temporary_directory.iterdir()
    match defect:
        case "mode":
            fallback_root.chmod(0o777)
        case "parent mode":
            temporary_directory.chmod(0o777)
        case "symlink":
            fallback_root.symlink_to(fallback_root.rename(tmp_path / "target"))
        case "owner":
            other_uid = os.geteuid() + 1
            fallback_root.rename(temporary_directory / f"hondarki-cache-{other_uid}")
            monkeypatch.setattr(os, "geteuid", lambda: other_uid)
    assert cache.read_cache_file("test", "entry") is None
    cache.write_cache_file(b"own", "test", "entry")
    assert cache.read_cache_file("test", "entry") == b"own"


def test_full_cache_disk_falls_back_and_stays_readable(monkeypatch, tmp_path):
    def write_unless_full(path, content, write_bytes=cache.write_verified_bytes):
        if path.is_relative_to(tmp_path / "full"):
            raise OSError(errno.ENOSPC, "No space left on device")
        write_bytes(path, content)

    configure_unwritable_cache(monkeypatch, tmp_path)
    monkeypatch.setenv("HONDARKI_CACHE", str(tmp_path / "full"))
    cache.write_cache_file(b"old", "old")
    monkeypatch.setattr(cache, "write_verified_bytes", write_unless_full)
    cache.write_cache_file(b"new", "new")
    assert [cache.read_cache_file(name) for name in ("old", "new")] == [b"old", b"new"]


def test_user_without_home_directory_gets_the_fallback(monkeypatch, tmp_path):
    temporary_directory, _ = configure_unwritable_cache(monkeypatch, tmp_path)
    for name in ("HONDARKI_CACHE", "HOME", "XDG_CACHE_HOME", "XDG_CONFIG_HOME"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("MPLCONFIGDIR", "")
    monkeypatch.setattr("pwd.getpwuid", {}.__getitem__)
    monkeypatch.delitem(sys.modules, "matplotlib", raising=False)
    monkeypatch.chdir(tmp_path)
    configure_matplotlib_directory()
    assert os.environ["MPLCONFIGDIR"] == str(cache.get_cache_directory("matplotlib"))
    assert cache.get_cache_directory().is_relative_to(temporary_directory)
