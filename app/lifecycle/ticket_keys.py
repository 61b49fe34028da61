"""What the title of a pull request or commit says about Jira's tickets.

`UTF-8` has the shape of a key too. A key counts only once a ticket has it, so none is ruled out here.
`evidence.tickets` has no such check to rely on, and so takes fewer shapes.
"""

import re

from app.events import Ref
from app.lifecycle.keywords import Role

_MAX_TITLE = 500
_KEY = re.compile(r"(?<![\w./=-])([A-Z][A-Z0-9_]{1,39})-([1-9]\d{0,8})(?!\w|[.-]\d)", re.A)
_MISCASED = re.compile(r"^\[?[A-Za-z]\w{1,39}-\d{1,9}(?=\]|[:.] )", re.A)
# Tags such as [SQL] or [WIP] may stand before the keys, and among them.
_OPENING = re.compile(r"(?:[\s,&/+:()\[\]]|and\b|[A-Z][A-Z0-9_]+-\d+|(?<=\[)[^\[\]]{1,40}\])*+", re.A)
_OF_ANOTHER = re.compile(
    r"(?i)\b(?:after|since|by|from|of|in|like|see|until|with|workaround for)\W{1,3}$|^\W?(?:minor|hotfix)\b"
)
_NO_FIX = re.compile(
    r"(?i)^(?:\W*\S+-\d+\W+)?\W*revert\b|\bback-?port|\bcherry[- ]?pick|\[bp\b"
    r"|\b(?:add|more|improve|enable) (?:debug(?:ging)?|diagnos\w+|log(?:s|ging))\b"
)
_A_PART = re.compile(
    r"(?i)\b\d{1,2}/(?:\d{1,2}|n)\b|\b(?:part|phase|step)[ -]?\d|\b(?:wip|follow[- ]?ups?)\b"
    r"|\b(?:addendum|partial\w*|debug(?:ging)?|diagnos\w+|(?:add|more|improve) log\w*)\b"
)


def roles(title: str) -> dict[Ref, Role]:
    """Each ticket that `title` names. A part or a follow-up only `tries`, and a backport `mentions`."""
    title = _MISCASED.sub(lambda key: key[0].upper(), title[:_MAX_TITLE])
    keys = list(_KEY.finditer(title))
    if not keys:
        return {}
    opening = _OPENING.match(title)
    own = [key for key in keys if opening and key.start() < opening.end()]
    if not own and len(keys) == 1 and not _OF_ANOTHER.search(title[: keys[0].start()]):
        own = keys
    role: Role = "mentions" if _NO_FIX.search(title) else "tries" if _A_PART.search(title) else "keyed"
    return {Ref(int(key[2]), tracker=key[1]): role if key in own else "mentions" for key in reversed(keys)}
