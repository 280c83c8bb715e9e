import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hondarki import HondarkiError
from hondarki_common.files import decode_text, read_text, write_atomically, write_text
from hondarki_common.overwrite_guard import protect_inputs

LINE_LISTS = st.lists(
    st.sampled_from(["Iñaki", "ñ", "«baña»", "a\t0,5", "\x1b[31mIñaki\x1b[0m", "=SUM(1)", "etxea’"]),
    min_size=1,
)


@given(
    LINE_LISTS, st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]), st.sampled_from(["\n", "\r\n"])
)
def test_decode_text_handles_encodings_and_newlines(lines, encoding, newline):
    assert decode_text(newline.join(lines).encode(encoding), "file") == "\n".join(lines)


def test_decode_text_rejects_binary_data():
    with pytest.raises(HondarkiError, match="not a text file"):
        decode_text(b"RIFF\x24\0\0\0WAVEfmt \x10\0\0\0\x01", "file")


def test_interrupted_atomic_write_preserves_original_file(tmp_path):
    write_text(tmp_path / "out.txt", "old")
    with pytest.raises(KeyboardInterrupt), write_atomically(tmp_path / "out.txt") as temporary_path:
        temporary_path.write_text("half")
        raise KeyboardInterrupt
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"out.txt": "old"}


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_write_text_does_not_replace_fifo(tmp_path):
    os.mkfifo(fifo_path := tmp_path / "pipe")
    read_descriptor = os.open(fifo_path, os.O_RDONLY | os.O_NONBLOCK)
    write_text(fifo_path, "words")
    assert (os.read(read_descriptor, 10), fifo_path.is_fifo()) == (b"words", True)
    os.close(read_descriptor)


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions")
def test_write_text_preserves_file_mode(tmp_path):
    (tmp_path / "interview.txt").touch(mode=0o600)
    write_text(tmp_path / "interview.txt", "new")
    assert (tmp_path / "interview.txt").stat().st_mode & 0o777 == 0o600


def test_protect_inputs_detects_hard_link(tmp_path):
    write_text(tmp_path / "words.txt", "etxea")
    (tmp_path / "link.txt").hardlink_to(tmp_path / "words.txt")
    with protect_inputs(tmp_path / "link.txt"), pytest.raises(HondarkiError, match="overwrite this input"):
        read_text(tmp_path / "words.txt")
    assert read_text(tmp_path / "words.txt") == "etxea"
