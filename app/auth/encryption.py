"""Encrypt what must not be readable in a copy of the database."""

import base64
import hashlib
import os
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path

from cryptography.fernet import Fernet, InvalidToken

from app.context import Context

KEY_FILE = "secret.key"


class EncryptionError(Exception):
    """There is no key, or not the right one. The message says what to do."""


def check(context: Context) -> None:
    """Raise `EncryptionError` now if `encrypt` would later."""
    _secret(context, create=True)


def encrypt(context: Context, plain: bytes) -> str:
    salt = secrets.token_hex(16)
    return f"{salt}:{_cipher(_secret(context, create=True), salt).encrypt(plain).decode()}"


def decrypt(context: Context, encrypted: str) -> bytes:
    salt, _, token = encrypted.partition(":")
    try:
        return _cipher(_secret(context, create=False), salt).decrypt(token)
    except InvalidToken:
        raise EncryptionError(
            "the stored credentials were encrypted with another key: "
            f"restore the former TRIAGEBOX_SECRET_KEY or {KEY_FILE}"
        ) from None


def _cipher(secret: str, salt: str) -> Fernet:
    # People choose the setting, so it may be as weak as a password.
    key = hashlib.scrypt(secret.encode(), salt=salt.encode(), n=2**14, r=8, p=1, dklen=32)
    return Fernet(base64.urlsafe_b64encode(key))


def _secret(context: Context, *, create: bool) -> str:
    if context.settings.secret_key:
        return context.settings.secret_key.get_secret_value()
    if not context.store.is_sqlite:
        raise EncryptionError(
            "credentials are stored encrypted, and with PostgreSQL every server and worker needs the same "
            "key: set TRIAGEBOX_SECRET_KEY, for example to the output of `openssl rand -hex 32`"
        )
    path = context.settings.data_dir.expanduser() / KEY_FILE
    try:
        if create and not path.exists():
            _create(path)
        return path.read_text().strip()
    except (OSError, UnicodeError) as error:
        raise EncryptionError(
            f"the key file {path} cannot be used ({error}): restore it, or set TRIAGEBOX_SECRET_KEY"
        ) from None


def _create(path: Path) -> None:
    """Make the file whole, with mode 0600, unless another process is first."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile("w", dir=path.parent) as draft, suppress(FileExistsError):
        draft.write(secrets.token_hex(32) + "\n")
        draft.flush()
        os.fsync(draft.fileno())
        os.link(draft.name, path)
