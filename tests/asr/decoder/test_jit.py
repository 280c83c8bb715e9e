import runpy

import pytest

from tests.fixtures.cache import configure_unwritable_cache
from tests.fixtures.damage import DAMAGE_KINDS, damage_file

SOURCE = """\
from hondarki_asr.decoder.jit import cached_njit

@cached_njit(_nrt=False)
def scale_value(value):
    return 2 * value
"""


@pytest.fixture
def call_kernel(tmp_path, monkeypatch):
    """Return a function that imports a kernel anew, and returns its result and whether it was cached."""
    monkeypatch.setattr("numba.config.CACHE_DIR", "")
    (tmp_path / "kernel.py").write_text(SOURCE)

    def import_and_call():
        kernel = runpy.run_path(str(tmp_path / "kernel.py"), run_name=__name__)["scale_value"]
        return kernel(3), bool(kernel.stats.cache_hits)

    return import_and_call


def test_damaged_or_stale_code_is_recompiled(call_kernel, tmp_path):
    assert [call_kernel(), call_kernel()] == [(6, False), (6, True)]
    (cache_path,) = tmp_path.glob("__pycache__/*.nbc")
    for damage_kind in DAMAGE_KINDS:
        damage_file(cache_path, damage_kind)
        assert [call_kernel(), call_kernel()] == [(6, False), (6, True)]
    (tmp_path / "kernel.py").write_text(SOURCE.replace("2 *", "5 *"))
    assert call_kernel() == (15, False)


def test_unwritable_installation_and_cache_use_the_fallback(call_kernel, tmp_path, monkeypatch):
    temporary_directory, _ = configure_unwritable_cache(monkeypatch, tmp_path)
    (tmp_path / "__pycache__").touch()
    assert [call_kernel(), call_kernel()] == [(6, False), (6, True)]
    (cache_path,) = temporary_directory.rglob("*.nbc")
    cache_path.chmod(0o666)
    assert call_kernel() == (6, False)
