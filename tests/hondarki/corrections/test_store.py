"""The correction store: crash recovery, corruption, and reopening after its inputs change."""

import io
import json
import os
import random
import shutil
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing, suppress
from http.client import HTTPConnection, HTTPException
from itertools import count
from urllib.parse import urlsplit

import numpy as np
import pytest

import hondarki
from hondarki.corrections.segments import DraftSegment, DraftWord, SegmentEdit
from hondarki.corrections.store import CorrectionStore, StaleEditError
from hondarki_asr.audio import read_audio
from hondarki_asr.corpus import Utterance, read_corpus
from hondarki_asr.tiers.textgrid import format_textgrid
from hondarki_asr.tiers.types import Interval, Tier
from tests.support import INJECTION_LABELS

KILL_COUNT = int(os.environ.get("HONDARKI_KILLS", 3))
SEGMENT_COUNT = 4


@pytest.fixture
def store(tmp_path):
    (audio_path := tmp_path / "tape.wav").touch()
    words = [DraftWord("dut", "dot", 0.0, 0.5, 0.9, [("du", "dau")])]
    draft_segments = [
        DraftSegment(Utterance("tape", audio_path, speaker="Ane"), start_seconds, start_seconds + 1, words)
        for start_seconds in range(SEGMENT_COUNT)
    ]
    correction_store = CorrectionStore(tmp_path / "tape.wav.review")
    correction_store.replace_drafts([], {"source": draft_segments}, {})
    return correction_store


def create_edit(text, revision=0, editor="page"):
    return SegmentEdit(
        revision=revision, status="edited", words=[{"standard": text, "dialect": text}], editor=editor
    )


def read_edit_history(store_path):
    with closing(sqlite3.connect(store_path)) as connection:
        assert connection.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        return connection.execute("SELECT revision, segment, status, texts FROM edits").fetchall()


def post_json(base_url, endpoint, body):
    url_parts = urlsplit(base_url)
    with closing(HTTPConnection(url_parts.netloc, timeout=30)) as connection:
        connection.request("POST", url_parts.path + endpoint, body)
        response = connection.getresponse()
        response_body = json.loads(response.read())
    assert response.status == 200, response_body
    return response_body


def test_acknowledged_edits_survive_kill(store, tmp_path):
    """Resend the unacknowledged edit after each restart, as the browser client does."""
    reference_store = CorrectionStore(shutil.copy(store.path, tmp_path / "twin.review"))
    rng = random.Random(0)
    revision_by_segment = dict.fromkeys(range(1, SEGMENT_COUNT + 1), 0)
    edit_index = 0

    def send_edit(url, index):
        segment_number = 1 + index % SEGMENT_COUNT
        body = create_edit(f"hitza{index}", revision_by_segment[segment_number]).model_dump_json()
        revision_by_segment[segment_number] = post_json(url, f"segments/{segment_number}", body)["revision"]

    for _ in range(KILL_COUNT):
        command = [sys.executable, "-m", "hondarki", "review", store.path]
        with subprocess.Popen(
            command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
        ) as server:
            try:
                url = server.stdout.readline().strip()
                send_edit(url, edit_index)
                threading.Timer(rng.uniform(0, 0.15), server.kill).start()
                with suppress(OSError, HTTPException):
                    for edit_index in count(edit_index + 1):  # noqa: B020
                        send_edit(url, edit_index)
            finally:
                server.kill()
        # Inspect a snapshot, so that the server itself must recover from any uncommitted transaction.
        (snapshot_directory := tmp_path / "copy").mkdir()
        for path in tmp_path.glob(f"{store.path.name}*"):
            shutil.copy(path, snapshot_directory)
        saved_words = [
            json.loads(row[3])[0]["standard"]
            for row in read_edit_history(snapshot_directory / store.path.name)
        ]
        assert saved_words in (
            [f"hitza{index}" for index in range(edit_count)] for edit_count in (edit_index, edit_index + 1)
        )
        shutil.rmtree(snapshot_directory)

    with hondarki.review(store.path) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        send_edit(server.url, edit_index)
        server.shutdown()
    for index in range(edit_index + 1):
        reference_store.save_edit(1 + index % SEGMENT_COUNT, create_edit(f"hitza{index}"))
    assert read_edit_history(store.path) == read_edit_history(reference_store.path)
    for correction_store in (store, reference_store):
        hondarki.export_corrections(correction_store.path, correction_store.path.with_suffix(".tsv"))
    assert (
        store.path.with_suffix(".tsv").read_bytes() == reference_store.path.with_suffix(".tsv").read_bytes()
    )


def test_stale_revision_is_accepted_only_from_same_editor(store):
    store.save_edit(1, create_edit("bat"))
    assert store.save_edit(1, create_edit("bi")) == 2
    with pytest.raises(StaleEditError):
        store.save_edit(1, create_edit("hiru", editor="other"))


def test_secret_is_stored_only_in_owner_only_files(store):
    with hondarki.review(store.path) as server:
        assert server.secret.encode() not in store.path.read_bytes()
    cache_entries = list(os.scandir(f"{os.environ['HONDARKI_CACHE']}/review"))
    assert {entry.stat().st_mode & 0o777 for entry in cache_entries} == {0o600}


@pytest.mark.parametrize("label", INJECTION_LABELS)
def test_export_escapes_formulas_and_refuses_to_overwrite_inputs(label, store, tmp_path):
    store.save_edit(1, create_edit(label))
    (tmp_path / "tape.txt").touch()
    (transcript_path := tmp_path / "rough.txt").touch()
    for filename in ("tape.wav", "tape.txt", "tape.wav.review", "rough.txt"):
        with pytest.raises(hondarki.HondarkiError, match="would overwrite"):
            hondarki.export_corrections(store.path, tmp_path / filename, text=transcript_path)
    hondarki.export_corrections(store.path, output_path := tmp_path / "out.tsv")
    assert [utterance.text for utterance in read_corpus(output_path)] == [label]
    assert "\t=" not in output_path.read_text("utf-8")


def test_corrupt_store_raises_only_hondarki_error(store, tmp_path):
    store.save_edit(1, create_edit("bat"))
    original_bytes, rng, rejected_count = store.path.read_bytes(), random.Random(0), 0
    nonzero_offsets = [offset for offset, byte in enumerate(original_bytes) if byte]
    for _ in range(300):
        mutated_bytes = bytearray(original_bytes)
        for offset in rng.sample(nonzero_offsets, 2):
            mutated_bytes[offset] = rng.choice([0, 255, rng.randrange(32, 127)])
        store.path.write_bytes(mutated_bytes[: rng.randrange(len(mutated_bytes) * 10)])
        try:
            json.dumps(
                [segment.to_client_dict() for segment in CorrectionStore(store.path).list_segments()],
                allow_nan=False,
            )
            hondarki.export_corrections(store.path, os.devnull)
        except hondarki.HondarkiError:
            rejected_count += 1
    assert 260 < rejected_count < 300


def test_store_with_sql_trigger_is_rejected(store):
    with closing(sqlite3.connect(store.path)) as connection:
        connection.execute("CREATE TRIGGER t AFTER INSERT ON edits BEGIN DELETE FROM edits; END")
    with pytest.raises(hondarki.HondarkiError, match="not a corrections file"):
        hondarki.review(store.path)


def test_changed_inputs_regenerate_only_unedited_segments(
    demo_model, write_interview, stub_transcribe, tmp_path
):
    references = write_interview(audio_path := tmp_path / "tape.wav", 4)

    def sync_store(sentence_indices, **options):
        intervals = [
            Interval(references[index].start, references[index].end, references[index].text)
            for index in sentence_indices
        ]
        audio_path.with_suffix(".TextGrid").write_text(format_textgrid([Tier("Ane", intervals)]), "utf-8")
        with hondarki.review(audio_path, **options) as server:
            return server.store, server.store.list_segments()

    store, (first_segment, second_segment, _) = sync_store([1, 2, 3], model=demo_model)
    store.save_edit(
        first_segment.number,
        SegmentEdit(revision=0, status="checked", words=first_segment.to_client_dict()["words"]),
    )
    _, segments = sync_store([0, 1, 2])
    assert [" ".join(word.standard for word in segment.words) for segment in segments] == [
        reference.text for reference in references[:3]
    ]
    assert [(segment.number, segment.status) for segment in segments[1:]] == [
        (first_segment.number, "checked"),
        (second_segment.number, "new"),
    ]
    _, regenerated_segments = sync_store([0, 1, 2], area="A")
    assert [
        segment.number == previous_segment.number
        for segment, previous_segment in zip(regenerated_segments, segments, strict=True)
    ] == [False, True, False]


def test_channel_option_applies_to_playback_export_and_profile(
    demo_model, write_interview, stub_transcribe, tmp_path
):
    from scipy.io import wavfile

    (reference,) = write_interview(audio_path := tmp_path / "tape.wav", 1)
    samples = read_audio(audio_path, 16000)
    wavfile.write(audio_path, 16000, np.column_stack([samples[::-1], samples]))
    audio_path.with_suffix(".txt").write_text(reference.text)
    with hondarki.review(audio_path, demo_model, channel=2) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        with closing(HTTPConnection(*server.server_address)) as connection:
            connection.request("GET", f"/{server.secret}/audio/1")
            sample_rate, played_samples = wavfile.read(io.BytesIO(connection.getresponse().read()))
            expected_samples = read_audio(audio_path, sample_rate, channel=1)[: len(played_samples)]
            assert np.corrcoef(played_samples, expected_samples)[0, 1] > 0.99
        server.shutdown()
    store, words = server.store, server.store.get_segment(1).to_client_dict()["words"]
    store.save_edit(1, SegmentEdit(revision=0, status="checked", words=words))
    hondarki.export_corrections(audio_path, corpus_path := tmp_path / "corpus.tsv")
    assert hondarki.align(corpus_path, model=demo_model)[0].text == reference.text
    assert [
        len(hondarki.profile(audio_path, model=demo_model, channel=channel).tokens) for channel in (2, 1)
    ] == [3, 0]
