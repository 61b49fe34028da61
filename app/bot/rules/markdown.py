"""Put strangers' text into a comment so that it stays text."""

import unicodedata
from collections.abc import Sequence

from app.text import clean, shorten

# A backtick would end the span, and a bar its table cell. GitHub acts on nothing inside a code span, but
# other bots search a comment's source for `@their-name`, so a space without width follows each `@`.
_SAFE = str.maketrans({"`": "'", "|": "¦", "@": "@\u200b"})


def code(text: str, limit: int = 160) -> str:
    """`text` as a code span on one line. It mentions no one, links nowhere and embeds nothing."""
    line = shorten(clean(text), limit)
    # Control and formatting characters could reverse or hide what follows.
    visible = "".join(letter for letter in line if not unicodedata.category(letter).startswith("C"))
    return f"`{visible.translate(_SAFE).replace('<!--', '<!-').strip() or '?'}`"


def test_name(name: str) -> str:
    """A test's name as a code span. A long one keeps its end, which tells it from its neighbours."""
    return code(name if len(name) <= 160 else "…" + name[-159:])


def listed(items: Sequence[str]) -> str:
    """Such as `a, b and c`."""
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def table(header: Sequence[str], rows: Sequence[Sequence[str]], right: Sequence[int] = ()) -> str:
    """A table of cells that are safe already. The columns `right` are aligned so."""
    rule = ["--:" if index in right else "---" for index in range(len(header))]
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, rule, *rows))
