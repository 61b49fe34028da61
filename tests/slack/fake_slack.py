"""An incoming webhook on loopback, with Slack's limits and its plain-text errors."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

PATH = "/services/T000/B000/example0secret0path"
HANG_UP = "hang up"


class Slack:
    def __init__(self):
        self.url, self.posts = "", []
        self.answers = []
        """For the next requests: a status, a body and headers; or `HANG_UP`, after the post is taken."""

    def texts(self):
        return ["\n".join(block["text"]["text"] for block in post["blocks"]) for post in self.posts]


def is_valid(post):
    limits = {"header": 150, "section": 3000}
    blocks = post.get("blocks", [])
    return (
        post.get("text")
        and len(blocks) <= 50
        and all(0 < len(b["text"]["text"]) <= limits[b["type"]] for b in blocks)
    )


@contextmanager
def running():
    slack = Slack()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            post = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            answer = slack.answers.pop(0) if slack.answers else None
            if self.path != PATH or not is_valid(post):
                answer = (404, "no_service", {}) if self.path != PATH else (400, "invalid_blocks", {})
            if answer in (None, HANG_UP):
                slack.posts.append(post)
            if answer != HANG_UP:
                status, body, headers = answer or (200, "ok", {})
                self.send_response(status)
                for name, value in {**headers, "Content-Length": len(body)}.items():
                    self.send_header(name, str(value))
                self.end_headers()
                self.wfile.write(body.encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        slack.url = f"http://127.0.0.1:{server.server_port}{PATH}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield slack
        finally:
            server.shutdown()
