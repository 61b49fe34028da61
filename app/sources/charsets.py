"""Bytes as text, by the charset that they declare.

No library's guess is used. A log or a mail can be UTF-8 with one stray byte, and a guess then reads all
of it as another charset. Here only the stray byte is read as Windows-1252.
"""

import codecs
from contextlib import suppress

WIDE = ("utf-16", "utf-32")
"""The prefixes of the charsets that spend more than one byte on an ASCII character."""

_SPELLINGS = {
    "windows-31j": "cp932",
    "windows-874": "cp874",
    "windows-949": "cp949",
    "iso-8859-8-i": "hebrew",
}
# Programs often declare the charset on the left for text that is in the larger one on the right.
_MEANT = {
    **dict.fromkeys(("ascii", "iso8859-1", "cp1252", "utf-8-sig", "punycode"), "utf-8"),
    "gb2312": "gb18030",
    "gbk": "gb18030",
    "euc_kr": "cp949",
    "shift_jis": "cp932",
    "iso8859-9": "cp1254",
}


def _as_windows_1252(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    byte = error.object[error.start : error.start + 1]
    return byte.decode("cp1252", "ignore") or byte.decode("latin-1"), error.start + 1


_OR_WINDOWS_1252 = "triagebox-windows-1252"
codecs.register_error(_OR_WINDOWS_1252, _as_windows_1252)


def codec(label: str | None, sample: bytes) -> tuple[str, str]:
    """The encoding and the error handler for text that starts with `sample` and calls itself `label`.

    Valid UTF-8 is UTF-8, whatever the label says: a file that is saved again keeps its old labels.
    Without a label, bytes that are not UTF-8 are Windows-1252.
    """
    if label and _may_be_meant(label, sample):
        with suppress(LookupError, ValueError):
            name = codecs.lookup(_SPELLINGS.get(label) or label.removeprefix("x-")).name
            b"\xff".decode(name, "replace")  # Refuses the codecs that are no charsets.
            if (name := _MEANT.get(name, name)) != "utf-8":
                return name, "replace"
    return "utf-8", _OR_WINDOWS_1252


def text(data: bytes, label: str | None = None) -> str:
    """All of `data` as text."""
    return data.decode(*codec(label, data + b"\n"))


def _may_be_meant(label: str, sample: bytes) -> bool:
    is_marked = b"\0" in sample if label.startswith(WIDE) else sample.isascii()
    return is_marked or not _is_utf8(sample)


def _is_utf8(sample: bytes) -> bool:
    try:
        codecs.getincrementaldecoder("utf-8")().decode(sample)
    except UnicodeDecodeError:
        return False
    return True
