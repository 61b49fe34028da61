"""How sure is sure enough, judged by a repository's own past.

One sureness means less where reports resemble each other anyway. So a pair that is not a plain duplicate must
stand out among the repository's earlier ones.
"""

from collections.abc import Collection

WINDOW = 3_000
"""How many of the issues before it an issue is judged by."""
PLAIN = 0.85
"""From this sureness up, a pair is confident in any repository."""
LEAST = 0.72
"""Below this, it is confident in none: too many such pairs were read as two problems."""

_SHARE = 0.013
"""Below `PLAIN`, a pair must be among the surest of this share of the earlier issues."""
_IMAGINED_ISSUES = 300


def depends_on_past(sureness: float) -> bool:
    """Whether one repository would be confident of such a pair and another would not."""
    return LEAST <= sureness < PLAIN


def is_confident(sureness: float, past: Collection[float]) -> bool:
    """Whether to name a first candidate, given the sureness of each earlier issue's."""
    if not depends_on_past(sureness):
        return sureness >= PLAIN
    return sum(earlier > sureness for earlier in past) < _SHARE * max(len(past), _IMAGINED_ISSUES)
