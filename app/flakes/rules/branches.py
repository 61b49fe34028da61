"""Tell a release branch from someone's working branch, by its name."""

import re

_VERSION = r"v?\d{1,4}(?:[._](?:\d{1,4}|x)){1,3}"
_LINE = r"(?:releases?|rel|stable|maint|maintenance|support|lts)"
_RELEASE = re.compile(
    rf"(?i){_LINE}(?:[/_-]?v?\d[\w.-]*|/[\w.-]+)?|beta|v\d{{1,3}}"
    rf"|(?:(?:release-)?branch[._-](?:go)?|b)?{_VERSION}(?:[._-](?:{_LINE}|staging|branch|dev|fixes))?"
    rf"|branch[_-]\d+x?|\d+(?:-\d+){{0,2}}-(?:x|{_LINE})|REL_?\d[\d_]*_STABLE"
)


def is_release(branch: str | None) -> bool:
    """Whether `branch` is named as those are on which a released version is kept up: `7.x`, `release/1.2`."""
    return bool(branch and _RELEASE.fullmatch(branch[:100]))
