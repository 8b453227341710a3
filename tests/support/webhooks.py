"""A webhook on loopback."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

HANG_UP = (None, None)


class _Receiver(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.messages.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        status, retry_after = self.server.replies.pop(0) if self.server.replies else (200, None)
        self.server.may_answer.wait(60)
        if (status, retry_after) == HANG_UP:
            return
        self.send_response(status)
        if retry_after is not None:
            self.send_header("Retry-After", retry_after)
        self.end_headers()
        self.wfile.write(b'{"ok": true}')

    def do_GET(self):
        self.send_response(200)
        self.end_headers()
        self.wfile.write(b"<h1>Sign in</h1>")

    def log_message(self, *_):
        """Leave standard error to the command."""


@contextmanager
def receiving(tls=None):
    """Keep what is posted in `messages`, and answer with each (status, Retry-After) in `replies`, then with 200."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Receiver) as server:
        server.messages, server.replies, server.url = [], [], f"http://127.0.0.1:{server.server_port}"
        server.may_answer = threading.Event()
        server.may_answer.set()
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, kwargs={"poll_interval": 0.01}).start()
        try:
            yield server
        finally:
            server.may_answer.set()
            server.shutdown()
