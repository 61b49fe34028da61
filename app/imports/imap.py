"""Reads new mail from an IMAP folder, and changes nothing there: not even what counts as read."""

import base64
import imaplib
import re
from collections.abc import Generator, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass

from app import mail_servers
from app.mail_servers import Server, ServerError
from app.sources import limits

BATCH_MAILS = 200
_BATCH_BYTES = 20 * limits.MEGABYTE
_UNKNOWN_SIZE = limits.MEGABYTE
_UID = re.compile(rb"\bUID ([0-9]{1,10})")
_SIZE = re.compile(rb"\bRFC822\.SIZE ([0-9]{1,19})")


@dataclass(frozen=True)
class Position:
    """How far a folder has been read. UIDs mean nothing once the folder's UIDVALIDITY changes."""

    validity: int = 0
    uid: int = 0
    owed: Sequence[int] = ()
    """The UIDs up to `uid` whose mail the server did not give. They are asked for again."""


@dataclass(frozen=True)
class Batch:
    """Some mails, and the position to keep once they are stored."""

    mails: dict[int, bytes | None]
    """By UID. None for one over the size limit, which is not downloaded."""
    position: Position
    is_new: bool
    """False for another try at what is owed."""


def new_mail(server: Server, since: Position) -> Generator[Batch, None, None]:
    """The mail after `since`, oldest first, and then what is owed. Raises `ServerError`."""
    with closing(_Folder(server)) as folder:
        since = since if since.validity == folder.validity else Position()
        last, owed = since.uid, set(since.owed)

        def batch(sizes: dict[int, int], is_new: bool) -> Batch:
            too_large = {uid for uid, size in sizes.items() if size > limits.MAX_MESSAGE_SIZE}
            mails = dict.fromkeys(too_large) | _bodies(folder, sorted(sizes.keys() - too_large))
            owed.update(sizes)
            owed.difference_update(mails)
            return Batch(mails, Position(folder.validity, last, sorted(owed)), is_new)

        # A range that ends in * always holds the last mail, however old.
        found = _sizes(folder, f"{last + 1}:*")
        for sizes in _batches({uid: size for uid, size in found.items() if uid > since.uid}):
            last = max(sizes)
            yield batch(sizes, is_new=True)
        for start in range(0, len(since.owed), BATCH_MAILS):
            uids = since.owed[start : start + BATCH_MAILS]
            found = _sizes(folder, ",".join(map(str, uids)))
            owed -= set(uids) - found.keys()  # Deleted meanwhile.
            for sizes in list(_batches(found)) or [{}]:
                yield batch(sizes, is_new=False)


class _Folder:
    """An open folder. Some servers hang up over a mail that they cannot read, so it connects again."""

    def __init__(self, server: Server) -> None:
        self.server, self._connection = server, ExitStack()
        self._client, self.validity, self.count = self._connection.enter_context(_opened(server))

    def fetch(self, uids: str, items: str) -> list[bytes | tuple[bytes, bytes]] | None:
        """The server's replies, or None if it refuses."""
        try:
            status, replies = self._client.uid("FETCH", uids, items)
        except imaplib.IMAP4.abort:
            self.close()
            self._client, validity, _ = self._connection.enter_context(_opened(self.server))
            if validity != self.validity:
                raise ServerError(f"{self.server} renumbered the folder while it was read") from None
            return None
        except (OSError, imaplib.IMAP4.error) as error:
            raise self.server.unreachable(error) from None
        if status != "OK":
            self._client.response("FETCH")  # What came before the refusal would join the next answer.
            return None
        return [reply for reply in replies if reply]

    def close(self) -> None:
        self._connection.close()


@contextmanager
def _opened(server: Server) -> Iterator[tuple[imaplib.IMAP4, int, int]]:
    """A connection with the folder open to read, its UIDVALIDITY, and its number of mails."""
    client: imaplib.IMAP4 | None = None
    try:
        timeout = mail_servers.TIMEOUT_SECONDS
        if server.security == "tls":
            client = imaplib.IMAP4_SSL(server.host, server.port, ssl_context=server.tls(), timeout=timeout)
        else:
            client = imaplib.IMAP4(server.host, server.port, timeout=timeout)
        if server.starts_tls("STARTTLS" in client.capabilities):
            client.starttls(server.tls())
        _log_in(client, server)
        status, count = client.select(_folder_name(server.folder), readonly=True)
        validity = client.response("UIDVALIDITY")[1][0]
        if status != "OK" or not validity:
            raise ServerError(f"{server} has no folder {server.folder}. Check the end of {server.setting}")
        yield client, int(validity), int(count[0] or 0)
        with suppress(OSError, imaplib.IMAP4.error):
            client.logout()
    except (OSError, UnicodeError, imaplib.IMAP4.error) as error:
        raise server.unreachable(error) from None
    finally:
        if client:
            with suppress(OSError):
                client.shutdown()


def _log_in(client: imaplib.IMAP4, server: Server) -> None:
    if not server.user:
        raise ServerError(f"{server.setting} needs a user and password: imaps://user:password@host/folder")
    try:
        if "AUTH=PLAIN" in client.capabilities:
            # Unlike LOGIN, this carries any character.
            client.authenticate("PLAIN", lambda _: f"\0{server.user}\0{server.password}".encode())
        else:
            client.login(_quoted(server.user), server.password)
    except imaplib.IMAP4.abort:
        raise
    except (imaplib.IMAP4.error, UnicodeError):
        raise ServerError(
            f"{server} refused the login of {server.user}. Check the user and password in {server.setting}; "
            "many providers want a password made for applications"
        ) from None


def _quoted(text: str) -> str:
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'


def _folder_name(folder: str) -> str:
    """`folder` in IMAP's variant of UTF-7 (RFC 3501, section 5.1.3)."""

    def encode(run: re.Match[str]) -> str:
        return "&" + base64.b64encode(run[0].encode("utf-16-be"), b"+,").decode().rstrip("=") + "-"

    return _quoted(re.sub(r"[^ -~]+", encode, folder.replace("&", "&-")))


def _sizes(folder: _Folder, uids: str) -> dict[int, int]:
    """The size of each of `uids` that exists. A server may have to read a mail to tell, and fail."""
    replies = folder.fetch(uids, "(UID RFC822.SIZE)") if folder.count else []
    if replies is None and (replies := folder.fetch(uids, "(UID)")) is None:
        raise ServerError(f"{folder.server} refused to list the mail of {folder.server.folder}")
    sizes: dict[int, int] = {}
    for line in replies:
        if isinstance(line, bytes) and (uid := _UID.search(line)):
            size = _SIZE.search(line)
            sizes[int(uid[1])] = int(size[1]) if size else sizes.get(int(uid[1]), _UNKNOWN_SIZE)
    return dict(sorted(sizes.items()))


def _batches(sizes: dict[int, int]) -> Iterator[dict[int, int]]:
    batch: dict[int, int] = {}
    for uid, size in sizes.items():
        batch[uid] = size
        if len(batch) >= BATCH_MAILS or sum(batch.values()) >= _BATCH_BYTES:
            yield batch
            batch = {}
    if batch:
        yield batch


def _bodies(folder: _Folder, uids: list[int]) -> dict[int, bytes]:
    """The mails that the server gives. One that it refuses does not keep back the others."""
    replies = folder.fetch(",".join(map(str, uids)), "(UID BODY.PEEK[])") if uids else []
    if replies is None:
        half = len(uids) // 2
        return _bodies(folder, uids[:half]) | _bodies(folder, uids[half:]) if half else {}
    bodies = {}
    for reply, following in zip(replies, [*replies[1:], b""], strict=False):
        if isinstance(reply, tuple) and reply[1]:
            # A server may give the UID before the body or after it.
            around = reply[0] + (following if isinstance(following, bytes) else b"")
            if uid := _UID.search(around):
                bodies[int(uid[1])] = reply[1]
    return bodies
