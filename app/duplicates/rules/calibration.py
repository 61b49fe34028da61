"""How sure is sure enough, judged by a repository's own past.

One sureness means less where reports resemble each other anyway, and less again where duplicates are all
but unknown. So a pair must stand out among the repository's earlier ones, and a weak pair counts only in a
repository that has shown plain duplicates.
"""

from collections.abc import Collection

WINDOW = 3_000
"""How many of the issues before it an issue is judged by."""
PLAIN = 0.9
"""From this sureness up, a pair is confident in any repository."""
LEAST = 0.55
"""Below this, it is confident in none."""

_STRONG = 0.77
_SHARE = 0.013
"""Below `PLAIN`, a pair must be among the surest of this share of the earlier issues."""
_IMAGINED_ISSUES = 300
_WEAK_PER_PLAIN = 10


def depends_on_past(sureness: float) -> bool:
    """Whether one repository would be confident of such a pair and another would not."""
    return LEAST <= sureness < PLAIN


def is_confident(sureness: float, past: Collection[float]) -> bool:
    """Whether to name a first candidate, given the sureness of each earlier issue's."""
    if not depends_on_past(sureness):
        return sureness >= PLAIN
    places = _SHARE * max(len(past), _IMAGINED_ISSUES)
    if sureness < _STRONG:
        places = min(places, _WEAK_PER_PLAIN * sum(earlier >= PLAIN for earlier in past))
    return sum(earlier > sureness for earlier in past) < places
