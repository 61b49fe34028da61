"""Tell a release branch from someone's working branch, and find the one that a text names."""

import re

_VERSION = r"v?\d{1,4}(?:[._](?:\d{1,4}|x)){1,3}"
_LINE = r"(?:releases?|rel|stable|maint|maintenance|support|lts)"
_RELEASE = re.compile(
    rf"(?i){_LINE}(?:[/_-]?v?\d[\w.-]*|/[\w.-]+)?|beta|v\d{{1,3}}"
    rf"|(?:(?:release-)?branch[._-](?:go)?|b)?{_VERSION}(?:[._-](?:{_LINE}|staging|branch|dev|fixes))?"
    rf"|branch[_-]\d+x?|\d+(?:-\d+){{0,2}}-(?:x|{_LINE})|REL_?\d[\d_]*_STABLE"
    rf"|[a-z]+-(?:\d+(?:\.\d+)?\.x|{_VERSION}-candidate\.\d+)"
)
_TAG = re.compile(r"\[([^\[\]]{1,60})\]|\(([^()]{1,60})\)(?: \(#\d+\))?$|^([\w./-]{1,40}):")
_ADDRESS = re.compile(r"https?://\S+")
_MAINLINE = re.compile(
    r"(?i)(?<![\w./-])(?:main|master|trunk|mainline|develop)(?![\w/-]|\.\w| (?:thread|loop))"
)
_PLACE = re.compile(
    r"(?im)(?:\b(?:on|in|branch):? (?:the )?(?:branch )?|^\W{0,3}|\[| - )`?"
    r"(?=(?P<name>[\w./-]{1,60})(?P<end>`? branch|\]\()?)"
)


def is_release(branch: str | None) -> bool:
    """Whether `branch` is named as those are on which a released version is kept up: `7.x`, `release/1.2`."""
    return bool(branch and _RELEASE.fullmatch(branch[:100]))


def of_pull(title: str, base: str | None, default: str | None) -> str | None:
    """The branch that a pull request goes into, if not the mainline. Mail gives only a title's `[7.x]`."""
    if base is None:
        tags = (word for tag in _TAG.findall(title[:300]) for word in "".join(tag).split())
        base = next(filter(is_release, tags), None)
        return None if base in (default, "beta", "stable", "release", "maint", "support") else base
    if default:
        return None if base == default else base
    # No mainline is called "feature/cart" or "widgets-4.1".
    return base if is_release(base) or re.search(r"/|\d\.\d", base) else None


def names_mainline(words: str) -> bool:
    return _MAINLINE.search(_ADDRESS.sub("", words)) is not None


def named_in(words: str, *, bare_versions: bool = False) -> str | None:
    """The release branch that `words` name, unless they name the mainline too.

    "On 3.11" may as well be a Python, so such a name counts only beside "branch", or with `bare_versions`.
    """
    words = _ADDRESS.sub("", words)
    if names_mainline(words):
        return None
    for found in _PLACE.finditer(words):
        name = found["name"].rstrip(".")
        is_plain = re.search(r"(?i)[._-]x$|^(?:rel|branch|stable|maint)\D*\d", name)
        is_version = bare_versions and re.search(r"\d", name)
        # Bots link a build as "[pipeline - branch](...)".
        around = f"{found[0]}{found['end']}".lower()
        is_called = "branch" in around or around == " - ]("
        if is_release(name) and (is_plain or is_version or is_called):
            return name
    return None
