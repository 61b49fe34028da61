"""The warnings that mail gateways put above a body, such as "This mail came from outside"."""

import re

_LONGEST = 4_000
_QUOTING = re.compile(
    r"wrote:[ \t]*$|^\W{0,40}(?:original|forwarded|begin forwarded) message\b|^(?:subject|betreff|objet) ?:",
    re.IGNORECASE | re.MULTILINE,
)


def below(body: str, opening: re.Pattern[str]) -> re.Match[str] | None:
    """The first line that starts with `opening`, unless what stands above it introduces a quotation."""
    starts = [0, *(newline.end() for newline in re.finditer("\n", body[:_LONGEST]))]
    found = next(filter(None, (opening.match(body, start) for start in starts)), None)
    return None if found is None or _QUOTING.search(body, 0, found.start()) else found
