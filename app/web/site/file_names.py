"""Names for files that any file system and any host of static pages keeps, and keeps apart."""

import hashlib
import re

_PLAIN = re.compile(r"[a-z0-9][a-z0-9_]*(?:[.-][a-z0-9_]+)*")
_TAKEN = re.compile(r"(?:con|prn|aux|nul|com\d|lpt\d|node_modules|vendor)(?:\..*)?")
"""Windows' devices, and folders that Jekyll leaves out."""
_LONGEST = 48


def safe(name: str) -> str:
    """`name` if it is plain, else its last words and a hash. Only the latter has `--`, so no two meet."""
    if len(name) <= _LONGEST and _PLAIN.fullmatch(name) and not _TAKEN.fullmatch(name):
        return name
    words = "-".join(["", *re.findall("[a-z0-9]+", name.lower())])[-_LONGEST:].partition("-")[2]
    return f"{words or 'x'}--{hashlib.sha256(name.encode(errors='surrogatepass')).hexdigest()[:16]}"


def paged(stem: str, page: int) -> str:
    return f"{stem}--p{page}.html" if page > 1 else f"{stem}.html"
