"""The HTTP server for the review page, restricted to the current user's browser.

It listens on loopback, and its URL contains a secret token that excludes other local users. Cross-site
requests and other Host headers are rejected. Audio is requested by segment number, never by path.
"""

import hashlib
import io
import json
import os
import re
import secrets
from collections.abc import Sequence
from contextlib import suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib import resources
from pathlib import Path
from socketserver import TCPServer
from typing import Any

from pydantic import BaseModel, ValidationError

from hondarki.corrections.export import export_corrected_segments
from hondarki.corrections.segments import LOW_CONFIDENCE_THRESHOLD, SegmentEdit, WordText
from hondarki.corrections.store import CorrectionStore, StaleEditError
from hondarki_asr.audio import read_audio, write_wav
from hondarki_common.cache import get_cache_directory
from hondarki_common.errors import HondarkiError, logger
from hondarki_common.files import write_atomically

HOST = "127.0.0.1"
PLAYBACK_SAMPLE_RATE = 22_050
MAX_REQUEST_BYTES = 1 << 20
_STATIC_FILES = {
    "": ("index.html", "text/html"),
    "page.css": ("page.css", "text/css"),
    "page.js": ("page.js", "text/javascript"),
    "sound.js": ("sound.js", "text/javascript"),
    "saving.js": ("saving.js", "text/javascript"),
}
_SECURITY_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
    "img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}
HttpResponse = tuple[HTTPStatus, str, bytes]


def _build_json_response(value: Any, status: HTTPStatus = HTTPStatus.OK) -> HttpResponse:
    return status, "application/json", json.dumps(value).encode()


def infer_standard_spelling(word: WordText, rules_path: str | None) -> str:
    """Return `word.standard` if `word.dialect` is one of its variants, else normalize `word.dialect`."""
    from hondarki_lexicon.builder import build_lexicon
    from hondarki_lexicon.normalizer import load_normalizer

    variant_lists = build_lexicon(
        [word.standard.lower()] if word.standard else [], rules=rules_path, is_continuous_speech=True
    ).values()
    spellings = {variant.spelling or variant.word for variants in variant_lists for variant in variants}
    if word.dialect.lower() in spellings:
        return word.standard
    return load_normalizer(rules_path=rules_path).normalize_line(word.dialect)


class ReviewServer(ThreadingHTTPServer):
    def __init__(
        self,
        store: CorrectionStore,
        export_path: Path,
        port: int | None = None,
        unreadable_ids: Sequence[str] = (),
    ) -> None:
        """If `port` is None, reuse the previous one if free. The Export button writes `export_path`."""
        self.store = store
        self.export_path = export_path
        self.unreadable = unreadable_ids
        # The corrections file may have been copied without its rule file.
        rules_path = store.read_settings().get("rules")
        self.rules_path = rules_path if rules_path and Path(rules_path).is_file() else None
        # The URL persists so that an open page can reconnect after a restart. The corrections file may be
        # shared, so the secret is stored in the cache directory instead.
        store_path_digest = hashlib.sha256(os.fsencode(store.path)).hexdigest()[:32]
        address_path = get_cache_directory("review") / store_path_digest
        saved_address = re.fullmatch(
            rb"([0-9]{1,5}) ([\w-]{16})", address_path.read_bytes() if address_path.is_file() else b""
        )
        self.secret = saved_address[2].decode() if saved_address else secrets.token_urlsafe(12)
        try:
            super().__init__(
                (HOST, (int(saved_address[1]) if saved_address else 0) if port is None else port),
                _ReviewRequestHandler,
            )
        except (OSError, OverflowError) as error:
            if port is not None:
                raise HondarkiError(f"port {port} cannot be used ({error}). Choose another.") from None
            super().__init__((HOST, 0), _ReviewRequestHandler)
        with write_atomically(address_path) as temporary_path:
            temporary_path.touch(0o600)
            temporary_path.write_text(f"{self.server_port} {self.secret}", "ascii")
        self.url = f"http://{HOST}:{self.server_port}/{self.secret}/"

    def server_bind(self) -> None:
        """Bind without the host name lookup of `HTTPServer`, which may access the network."""
        TCPServer.server_bind(self)
        self.server_port = self.server_address[1]


class _ReviewRequestHandler(BaseHTTPRequestHandler):
    server: ReviewServer
    timeout = 30

    def log_message(self, format: str, *args: Any) -> None:
        logger.debug(format, *args)

    def _is_same_origin(self) -> bool:
        host = self.headers.get("Host", "")
        is_page_navigation = self.command == "GET" and self.headers.get("Sec-Fetch-Dest") == "document"
        return (
            host in {f"{host_name}:{self.server.server_port}" for host_name in (HOST, "localhost")}
            and self.headers.get("Origin") in (None, f"http://{host}")
            and (is_page_navigation or self.headers.get("Sec-Fetch-Site") in (None, "same-origin", "none"))
        )

    def _parse_request_body(self, model_class: type[BaseModel]) -> Any:
        content_length = self.headers.get("Content-Length", "")
        if not re.fullmatch("[0-9]{1,9}", content_length) or int(content_length) > MAX_REQUEST_BYTES:
            raise HondarkiError(f"a request may hold at most {MAX_REQUEST_BYTES >> 20} MiB.")
        try:
            return model_class.model_validate_json(self.rfile.read(int(content_length)))
        except ValidationError as error:
            raise HondarkiError(f"this edit cannot be saved: {error.errors()[0]['msg']}.") from None

    def _route_request(self, path: str) -> HttpResponse:
        store = self.server.store
        segment_match = re.fullmatch("(audio|segments)/([0-9]{1,15})", path)
        route = (
            (self.command, f"{segment_match[1]}/", int(segment_match[2]))
            if segment_match
            else (self.command, path, 0)
        )
        match route:
            case "GET", name, _ if name in _STATIC_FILES:
                filename, content_type = _STATIC_FILES[name]
                content = resources.files(__package__).joinpath("page", filename).read_bytes()
                return HTTPStatus.OK, f"{content_type}; charset=utf-8", content
            case "GET", "segments", _:
                segments = [segment.to_client_dict() for segment in store.list_segments()]
                return _build_json_response(
                    {"name": store.path.stem, "doubtful": LOW_CONFIDENCE_THRESHOLD, "segments": segments}
                )
            case "GET", "audio/", segment_number:
                segment = store.get_segment(segment_number)
                write_wav(
                    wav_buffer := io.BytesIO(),
                    read_audio(
                        segment.audio, PLAYBACK_SAMPLE_RATE, segment.start, segment.end, segment.channel
                    ),
                    PLAYBACK_SAMPLE_RATE,
                )
                return HTTPStatus.OK, "audio/wav", wav_buffer.getvalue()
            case "POST", "segments/", segment_number:
                return _build_json_response(
                    {"revision": store.save_edit(segment_number, self._parse_request_body(SegmentEdit))}
                )
            case "POST", "standard", _:
                return _build_json_response(
                    {
                        "standard": infer_standard_spelling(
                            self._parse_request_body(WordText), self.server.rules_path
                        )
                    }
                )
            case "POST", "export", _:
                return _build_json_response(
                    {
                        "count": export_corrected_segments(store, self.server.export_path),
                        "path": str(self.server.export_path),
                    }
                )
        return _build_json_response({"error": "there is no such page."}, HTTPStatus.NOT_FOUND)

    def _build_response(self) -> HttpResponse:
        secret, separator, path = self.path.partition("?")[0].removeprefix("/").partition("/")
        if not (
            self._is_same_origin()
            and separator
            and secrets.compare_digest(secret.encode(), self.server.secret.encode())
        ):
            return (
                HTTPStatus.FORBIDDEN,
                "text/plain",
                b"Open the full URL that `hondarki review` printed.\n",
            )
        try:
            return self._route_request(path)
        except (HondarkiError, OSError) as error:
            is_stale = isinstance(error, StaleEditError)
            return _build_json_response(
                {"error": str(error)}, HTTPStatus.CONFLICT if is_stale else HTTPStatus.BAD_REQUEST
            )

    def do_GET(self) -> None:
        status, content_type, body = self._build_response()
        with suppress(ConnectionError):  # the client has disconnected
            self.send_response(status)
            headers = _SECURITY_HEADERS | {"Content-Type": content_type, "Content-Length": str(len(body))}
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

    do_POST = do_GET
