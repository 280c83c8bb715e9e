import json
import shutil
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing, contextmanager
from http.client import HTTPConnection

import pytest

import hondarki
from hondarki_asr.corpus import read_corpus

HTML_MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture(name="recording")
def create_recording(write_interview, tmp_path):
    """Return the audio path and reference segments of a recording whose transcript has one substitution."""
    references = write_interview(tmp_path / "tape.wav", 8)
    sentences = [reference.text.split() for reference in references]
    sentences[5][1] = "txakurtxoekin"
    (tmp_path / "tape.txt").write_text(". ".join(map(" ".join, sentences)), "utf-8")
    return tmp_path / "tape.wav", references


@pytest.fixture
def send_request(recording, demo_model, monkeypatch):
    monkeypatch.setattr("hondarki.api.transcription.transcribe", create_small_lm_transcriber(recording))
    with hondarki.review(recording[0], demo_model) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()

        def send_http_request(path, body=None, **headers):
            with closing(HTTPConnection(*server.server_address)) as connection:
                path = path if path.startswith("/") else f"/{server.secret}/{path}"
                http_headers = {
                    header_name.replace("_", "-"): header_value
                    for header_name, header_value in headers.items()
                }
                connection.request(
                    "GET" if body is None else "POST", path, body and json.dumps(body), http_headers
                )
                response = connection.getresponse()
                return response.status, response.read()

        assert server.server_address[0] == "127.0.0.1"
        yield send_http_request
        server.shutdown()


def create_small_lm_transcriber(recording):
    """Return `transcribe` bound to a small LM, since the bundled LM's decoding graph is slow to compile."""
    from hondarki.api.transcription import transcribe

    (text_path := recording[0].with_name("lm.text")).write_text(
        "\n".join(reference.text for reference in recording[1]), "utf-8"
    )
    hondarki.lm(text_path, out=text_path.with_suffix(".arpa"))
    return lambda *inputs, **options: transcribe(*inputs, lm=text_path.with_suffix(".arpa"), **options)


def test_server_rejects_unauthorized_and_invalid_requests(send_request):
    assert send_request("audio/1")[1].startswith(b"RIFF")
    assert send_request("/")[0] == send_request("/wrong/segments")[0] == 403
    assert send_request("segments", Host="example.invalid")[0] == 403
    assert send_request("segments", Sec_Fetch_Site="cross-site")[0] == 403
    assert send_request("export", {"a": 1}, Origin="http://example.invalid")[0] == 403
    assert send_request("../tape.txt")[0] == send_request("audio/../../tape.txt")[0] == 404
    assert send_request("audio/999")[0] == send_request("segments/1", {"status": "odd"})[0] == 400


def test_stale_edit_is_rejected_and_store_is_relocatable(send_request, recording, tmp_path):
    segment = json.loads(send_request("segments")[1])["segments"][0]
    edit = {"revision": 0, "status": "checked", "words": segment["words"]}
    assert send_request("segments/1", edit) == send_request("segments/1", edit) == (200, b'{"revision": 1}')
    assert send_request("segments/1", edit | {"status": "rejected"})[0] == 409

    (new_directory := tmp_path / "moved").mkdir()
    for filename in ("tape.wav", "tape.wav.review"):
        (tmp_path / filename).rename(new_directory / filename)
    assert hondarki.export_corrections(new_directory / "tape.wav", new_directory / "corpus.tsv") == 1
    assert [(utterance.audio, utterance.text) for utterance in read_corpus(new_directory / "corpus.tsv")] == [
        (new_directory / "tape.wav", recording[1][0].text)
    ]

    with closing(sqlite3.connect(new_directory / "tape.wav.review")) as connection:
        connection.execute("PRAGMA user_version = 2")
    with pytest.raises(hondarki.HondarkiError, match="cannot read format 2"):
        hondarki.review(new_directory / "tape.wav.review")


@contextmanager
def run_review_server(audio_path, demo_model):
    """Run `hondarki review` in a subprocess, yield its URL, and kill it on exit."""
    command = [sys.executable, "-m", "hondarki", "review", audio_path, "--model", demo_model]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server_process:
        try:
            yield server_process.stdout.readline().strip()
        finally:
            server_process.kill()


def test_browser_edit_survives_server_crash_and_adapts_model(
    recording, demo_model, run_cli, tmp_path, monkeypatch
):
    playwright = pytest.importorskip("playwright.sync_api", reason="needs Playwright")
    chromium_path = shutil.which("chromium") or pytest.skip("needs Chromium on PATH")
    audio_path, references = recording
    reference_word = references[5].text.split()[1]
    monkeypatch.setattr("hondarki.api.transcription.transcribe", create_small_lm_transcriber(recording))
    hondarki.review(audio_path, demo_model).server_close()

    with playwright.sync_playwright() as driver:
        page = driver.chromium.launch(
            executable_path=chromium_path, args=["--disable-background-networking"]
        ).new_page()
        request_urls, page_errors = [], []
        page.on("request", lambda request: request_urls.append(request.url))
        page.on("pageerror", lambda error: page_errors.append(error))
        playwright.expect.set_options(timeout=15_000)
        expect_current_word = playwright.expect(page.locator(".current"))
        expect_message = playwright.expect(page.locator("#message"))

        def type_word(text):
            page.keyboard.press("Enter")
            page.keyboard.type(text)
            page.keyboard.press("Enter")

        with run_review_server(audio_path, demo_model) as url:
            page.goto(url)
            expect_current_word.to_have_text("txakurtxoekin")
            assert "".join(page.locator("#segments .doubtful").all_inner_texts()) == "txakurtxoekin" * 2
            playwright.expect(page.locator("#alternatives")).to_contain_text(reference_word)
            page.keyboard.press("ArrowDown")
            type_word(HTML_MARKUP)
            expect_current_word.to_have_text(HTML_MARKUP)
            page.keyboard.press("u")
            type_word(reference_word)
            expect_message.to_have_text("Saved")

        page.keyboard.press("j")
        page.keyboard.press("a")
        expect_message.to_contain_text("Not saved yet")
        with run_review_server(audio_path, demo_model) as restarted_url:
            assert restarted_url == url
            playwright.expect(page.locator("#message")).to_have_text("Saved")
            page.reload()
            playwright.expect(page.locator(".row.edited")).to_contain_text(references[5].text)
            playwright.expect(page.locator(".row.checked")).to_have_count(1)
            for _ in references:
                page.keyboard.press("a")
            page.keyboard.press("e")
            expect_message.to_contain_text("Exported 8 segments")
        assert not page_errors
        assert all(request_url.startswith(url) for request_url in request_urls)

    corpus_path = tmp_path / "tape.wav.corrected.tsv"
    assert [utterance.text for utterance in read_corpus(corpus_path)] == [
        reference.text for reference in references
    ]
    assert run_cli("adapt", corpus_path, "--model", demo_model, "--out", tmp_path / "adapted").returncode == 0
    assert hondarki.align(corpus_path, model=tmp_path / "adapted")[5].text == references[5].text
