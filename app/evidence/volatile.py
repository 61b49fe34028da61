"""What differs from run to run in a test's title or parameters, though it is the same row of data."""

import re

_VOLATILE = re.compile(
    r"(?:/tmp|/var/folders|[\\/]Temp|[\\/]_temp)[\\/][^\s'\",)\]]*+"
    r"|(?<![0-9a-f])[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
    r"|(?<=[\w$;\]]@)[0-9a-f]{4,16}\b|(?<=Lambda\$)\d++|(?<![a-z\d])0x[0-9a-f]{6,}+"
    r"|(?<!\d)(?:\d{4}-\d\d-\d\d|\d\d?/\d\d?/\d{4})[T _]\d\d?[:-]\d\d(?:[:-]\d\d(?:[.,]\d++)?)?"
    r"|(?<!\d)1[5-9]\d{8}(?:\d{3}){0,3}(?:\.\d++)?(?!\d)"
    r"|(?:(?<=[\w\]]:)|(?<=port[=: ])|(?<=port[=:] ))\d{5}\b"
    r"|(?:(?<=seed[=: ])|(?<=seed[=:] ))\[?-?[0-9a-f:]{3,}+\b"
    r"|(?<![a-z\d])(?=[a-f]{0,40}+\d)(?=\d{0,40}+[a-f])[0-9a-f]{8,}+(?![a-z\d])",
    re.I,
)


def masked(text: str) -> str:
    """`text` with `…` for each address, UUID, hash, temporary path, high port, time and seed."""
    return _VOLATILE.sub("…", text)


def parts(text: str) -> list[str]:
    """What `masked` takes out."""
    return _VOLATILE.findall(text)
