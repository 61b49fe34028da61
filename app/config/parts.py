"""A part of the digest, written as `owner:@example/network`, `path:tests/net/` or `component:streams`."""

from typing import Literal, NamedTuple, TypeAlias, get_args

from app.config import globs
from app.text import one_line

Kind: TypeAlias = Literal["owner", "path", "component"]
KINDS: tuple[Kind, ...] = get_args(Kind)
_MAX_VALUE = 200


class Part(NamedTuple):
    kind: Kind
    value: str

    def __str__(self) -> str:
        return f"{self.kind}:{self.value}"


def parse(text: str) -> Part:
    """Raises ValueError."""
    name, _, value = (each.strip() for each in one_line(text).partition(":"))
    kind = next((each for each in KINDS if each == name.lower()), None)
    if kind is None or not 0 < len(value) <= _MAX_VALUE or not value.isprintable():
        raise ValueError("name a part as owner:NAME, path:GLOB or component:NAME, in at most 200 characters")
    return Part(kind, globs.checked(value) if kind == "path" else value)
