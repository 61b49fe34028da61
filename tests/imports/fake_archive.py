"""A fake Pony Mail on loopback, with the real one's habits: chunked replies, and silence about mistakes."""

import re
import threading
from collections import defaultdict
from contextlib import contextmanager
from datetime import UTC, datetime
from email.utils import format_datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

from tests.sources import example_mail

LIST = "issues@example.apache.org"


def notification(
    day, first_line, number=7, text="It fails again.", *, anchor="", repo="example", title="A bug"
):
    """A GitBox mail, sent at noon on `day`."""
    body = f"{first_line}\nURL: https://github.com/apache/{repo}/issues/{number}{anchor}\n\n   {text}"
    sent = format_datetime(datetime.fromisoformat(day).replace(hour=12, tzinfo=UTC))
    return example_mail.mail(body + example_mail.FOOTER, f"Re: [I] {title} [{repo}]", date=sent)


def comment(day, number=7, text="It fails again.", **more):
    anchor = f"#issuecomment-{day.replace('-', '')}"
    return notification(
        day, f"example-reporter commented on issue #{number}:", number, text, anchor=anchor, **more
    )


class Archive:
    def __init__(self):
        self.url = ""
        self.mails = defaultdict(list)
        self.asked = []
        self.faults = {}
        """By period, what goes wrong with its next downloads: a status, or a name from `_Handler`."""

    def add(self, day, mail=None, address=LIST):
        self.mails[address].append((day, mail or comment(day)))

    def mbox(self, address, period):
        span = re.fullmatch(r"dfr=(.{10})\|dto=(.{10})", period)
        first, last = span.groups() if span else (f"{period}-01", f"{period}-31")
        return example_mail.mbox(
            *(m for day, m in sorted(self.mails[address]) if first <= day <= last)
        ).encode()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_GET(self):
        archive, url = self.server.archive, urlsplit(self.path)
        query = dict(parse_qsl(url.query))
        if url.path != "/api/mbox.lua" or not {"list", "domain", "d"} <= query.keys():
            return self.send_error(404)
        archive.asked.append(query["d"])
        faults = archive.faults.get(query["d"]) or archive.faults.get("*")
        fault = faults.pop(0) if faults else None
        if isinstance(fault, int):
            return self.send_error(fault)
        body = archive.mbox(f"{query['list']}@{query['domain']}", query["d"])
        body = {
            "page": b"<html>Down for maintenance</html>\n",
            "cut": body[: body.rfind(b"\n\n\n-- ") + 1],
            "cut by a proxy": body[: body.rfind(b" again")],
        }.get(fault, body)
        self.send_response(200)
        self.send_header("Content-Type", "application/mbox")
        self.send_header("Connection", "close")
        if fault != "unframed":
            self.send_header("Transfer-Encoding", "chunked")
            body = b"%x\r\n%s\r\n" % (len(body), body) if body else b""
            body += b"" if fault == "cut" else b"0\r\n\r\n"
        self.end_headers()
        return self.wfile.write(body)

    def log_message(self, *_):
        pass


@contextmanager
def running():
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.archive = Archive()
        server.archive.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server.archive
        finally:
            server.shutdown()
