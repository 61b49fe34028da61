"""A reverse proxy on loopback, which by default tells as little as nginx's: not even the host."""

import http.client
import ssl
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests import certificates

_OF_ONE_HOP = {"host", "connection", "transfer-encoding", "content-length"}


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        proxy = self.server
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        if not f"{self.path.partition('?')[0]}/".startswith(f"{proxy.prefix}/"):
            proxy.strays.append(self.path)
            return self.send_error(404)
        if len(body) > proxy.max_body:
            return self.send_error(413)
        headers = {name: value for name, value in self.headers.items() if name.lower() not in _OF_ONE_HOP}
        if proxy.tells:
            headers |= {"Host": self.headers["host"], "X-Forwarded-Proto": proxy.scheme}
        path = "/" + self.path.removeprefix(proxy.prefix).removeprefix("/") if proxy.strips else self.path
        behind = http.client.HTTPConnection("127.0.0.1", proxy.to_port, timeout=60)
        behind.request(self.command, path, body, headers)
        answer = behind.getresponse()
        content = answer.read()
        behind.close()
        self.send_response_only(answer.status)
        for name, value in answer.getheaders():
            if name.lower() not in _OF_ONE_HOP:
                self.send_header(name, value)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        return self.wfile.write(content)

    do_POST = do_GET

    def log_message(self, *_):
        pass


class Proxy(ThreadingHTTPServer):
    """Hands what is under `prefix` to `to_port`. With a folder for its certificate, it ends TLS."""

    request_queue_size = 64

    def __init__(self, to_port=None, prefix="", *, strips=False, tells=False, tls=None, max_body=2**20):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.to_port, self.prefix, self.strips, self.tells = to_port, prefix, strips, tells
        self.max_body, self.scheme = max_body, "https" if tls else "http"
        self.origin = f"{self.scheme}://127.0.0.1:{self.server_port}"
        self.url = self.origin + prefix
        self.strays = []
        """The paths that were asked for outside the prefix."""
        if tls:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(*certificates.write(tls))
            self.socket = context.wrap_socket(self.socket, server_side=True, do_handshake_on_connect=False)

    def handle_error(self, *_):
        """Browsers hang up on connections that they opened ahead."""

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()
