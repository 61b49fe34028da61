"""An IMAP server on loopback that withholds some mails, in the ways in which real servers do."""

import socketserver
import threading
from contextlib import contextmanager


class _Handler(socketserver.StreamRequestHandler):
    def handle(self):
        self.wfile.write(b"* OK ready\r\n")
        for line in self.rfile:
            tag, command, *rest = line.decode().split()
            status = "OK"
            if command == "CAPABILITY":
                self.wfile.write(b"* CAPABILITY IMAP4rev1\r\n")
            elif command == "EXAMINE":
                self.wfile.write(b"* %d EXISTS\r\n* OK [UIDVALIDITY 1] x\r\n" % len(self.server.mails))
            elif command == "UID":
                status = self.fetch(rest[1], " ".join(rest[2:]))
            if status == "BYE":
                self.wfile.write(b"* BYE cannot read it\r\n")
                return
            self.wfile.write(f"{tag} {status} done\r\n".encode())

    def fetch(self, wanted, items):
        mails, first = self.server.mails, wanted.removesuffix(":*")
        is_range = first != wanted
        for uid in [u for u in mails if (u >= int(first) if is_range else str(u) in wanted.split(","))]:
            raw, fault, said = mails[uid].encode(), self.server.faults.get(uid), b""
            if "SIZE" in items:
                if fault == "NO to the size too":
                    return "NO"
                said = b" RFC822.SIZE %d" % len(raw)
            elif "BODY" in items:
                if fault not in (None, "NIL"):
                    return fault.split()[0]
                said = b" BODY[] NIL" if fault else b" BODY[] {%d}\r\n%s" % (len(raw), raw)
            self.wfile.write(b"* %d FETCH (UID %d%s)\r\n" % (uid, uid, said))
        return "OK"


@contextmanager
def running():
    """The server has `mails` and `faults`, both by UID, and a `url`."""
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), _Handler) as server:
        server.mails, server.faults, server.daemon_threads = {}, {}, True
        server.url = f"imap://example:password@127.0.0.1:{server.server_address[1]}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
