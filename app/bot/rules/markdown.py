"""Put strangers' text into a comment so that it stays text."""

import re
import unicodedata
from collections.abc import Sequence

from app.bot.rules.facts import Issue
from app.bot.rules.sentences import Say
from app.text import clean, shorten

MAX_ROWS = 10
MAX_IN_A_LINE = 5

# A backtick would end the span, and a bar its table cell. GitHub acts on nothing inside a code span, but
# other bots search a comment's source for `@their-name`, so a space without width follows each `@`.
_SAFE = str.maketrans({"`": "'", "|": "¦", "@": "@\u200b"})
_MARKUP = re.compile(r"[\\`*_\[\]<>&~$|]")


def code(text: str, limit: int = 160) -> str:
    """`text` as a code span on one line. It mentions no one, links nowhere and embeds nothing."""
    line = shorten(clean(text), limit)
    # Control and formatting characters could reverse or hide what follows.
    visible = "".join(letter for letter in line if not unicodedata.category(letter).startswith("C"))
    return f"`{visible.translate(_SAFE).replace('<!--', '<!-').strip() or '?'}`"


def escaped(text: str, limit: int = 500) -> str:
    """Our own sentence, which may quote others, as one line without markup, a mention or a link."""
    line = _MARKUP.sub(r"\\\g<0>", shorten(clean(text), limit))
    return line.replace("@", "@\u200b").replace("://", ":\u200b//").replace("www.", "www\u200b.")


def test_name(name: str) -> str:
    """A test's name as a code span. A long one keeps its end, which tells it from its neighbours."""
    return code(name if len(name) <= 160 else "…" + name[-159:])


def listed(items: Sequence[str]) -> str:
    """Such as `a, b and c`."""
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def some(items: Sequence[str]) -> str:
    """The first few of `items`, and how many are left."""
    left = len(items) - MAX_IN_A_LINE
    return listed([*items[:MAX_IN_A_LINE], *([Say.MORE(f"{left:,}")] if left > 0 else [])])


def capped(items: Sequence[str]) -> list[str]:
    """The same as the lines of a list."""
    left = len(items) - MAX_ROWS
    return [
        f"- {item}" for item in (*items[:MAX_ROWS], *([f"and {Say.MORE(f'{left:,}')}"] if left > 0 else []))
    ]


def issue(found: Issue) -> str:
    """An issue's number or a ticket's key, with its state if that is known."""
    name = f"[{found.key}]({found.url})" if found.url else found.key or f"#{found.number}"
    state = Say.CLOSED_VIA(found.closed_via) if found.closed_via else found.state
    return name if state == "unknown" else Say.IN_STATE(name, state)


def issues(found: Sequence[Issue]) -> str:
    return some(list(map(issue, found)))


def table(header: str, rows: Sequence[Sequence[str]], right: Sequence[int] = ()) -> str:
    """A table of cells that are safe already. Bars divide `header`; the columns `right` are aligned so."""
    rule = ["--:" if index in right else "---" for index in range(header.count("|") + 1)]
    return "\n".join(f"| {' | '.join(row)} |" for row in ([header], rule, *rows))
