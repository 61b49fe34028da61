"""What a check found."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True, slots=True)
class Finding:
    """`off` is a feature that is not set up, `warning` one that works in part, and `problem` a broken one."""

    check: str
    status: Literal["ok", "off", "warning", "problem"]
    detail: str
    mend: str | None = None
