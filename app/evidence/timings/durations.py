"""A length of time as a table's cell gives it, and the unit that a heading gives to bare numbers."""

import re
from dataclasses import dataclass

UNKNOWN_UNIT = "units"
"""Of figures that are headed as times, with no unit anywhere."""
SECONDS = {"ps": 1e-12, "ns": 1e-9, "us": 1e-6, "ms": 1e-3, "s": 1.0, "min": 60.0, "h": 3600.0}

_PREFIXES = {"pico": "p", "nano": "n", "micro": "u", "milli": "m", "µ": "u", "μ": "u"}
_UNIT = r"(?:(?:nano|micro|milli)?sec(?:ond)?s?|[pnuµμm]s(?:ecs?)?|s|min(?:ute)?s?|h(?:(?:ou)?rs?)?)"
_NUMBER = r"\d[\d,.']{0,24}+(?: \d{3}(?!\d)[\d,.]{0,12}+){0,3}+(?:e[-+]?\d\d?)?"
_PLUS_MINUS = r" ?(?:±|\+/?-) ?"
_END = r"(?=\s*+(?:$|[^\w\s%/.,×→>=–-]))"
_CELL = re.compile(
    rf"[~≈]? ?(?P<value>{_NUMBER})(?:{_PLUS_MINUS}(?P<inner>{_NUMBER})(?![ \d]*+%))? ?"
    rf"(?:(?P<unit>{_UNIT})(?:/(?!s\b|sec)\w++|{_END})|{_END})"
    rf"(?: ?\(?{_PLUS_MINUS}(?P<outer>{_NUMBER}) ?(?P<outer_unit>{_UNIT}\b|%)?)?"
)
_SEVERAL_UNITS = re.compile(
    rf"(?:(\d{{1,4}}) ?h ?)?(?:(\d{{1,4}}) ?m(?:in)? ?)?(?:(\d{{1,2}}(?:\.\d{{1,9}})?) ?s(?:ec)?)?{_END}"
)
_IN_HEADING = re.compile(
    rf"[(\[](?:(?:time )?in )?({_UNIT})(?<!\(min)(?:/(?!s\b|sec)\w{{1,12}})?[)\]]"
    rf"|(?<![\w/.])({_UNIT})/(?!s\b|sec)[a-z]{{1,12}}\b"
    r"|(?<![^\s_,])(?<!per )(?:in )?([nuµμm]s|sec(?:ond)?s)$"
)
_PLURAL = re.compile(r"(?<!time)(?<!latency)(?<!duration)(?<=[a-z])\(s\)", re.I)
_DECIMAL_COMMA = re.compile(r"(?:0,\d|[\d. ]{1,20},(?:\d\d?|\d{4,9})(?![\d,]))")
_DECIMAL_POINT = re.compile(r"(?:0\.\d|[\d,]{1,20}\.(?:\d\d?|\d{4,9})(?![\d.])) ?(?:[a-zµμ±(]|$)")


@dataclass(frozen=True, slots=True)
class Duration:
    """How long something took."""

    seconds: float
    unit: str
    """The unit to show it in: as printed, but seconds for minutes and hours."""
    spread: float = 0
    """The seconds after its ±."""


def unit_named(text: str) -> str:
    """The key of `SECONDS` for any spelling of a unit."""
    for long, short in _PREFIXES.items():
        text = text.replace(long, short)
    if text == "m" or text.startswith("min"):
        return "min"
    return "h" if text[0] == "h" else text[: text.index("s") + 1]


def in_unit(seconds: float, unit: str) -> float:
    """`seconds` as a number of `unit`."""
    return float(f"{seconds / SECONDS.get(unit, 1):.12g}")


def split_unit(heading: str) -> tuple[str, str | None]:
    """`heading` without its unit of time, and that unit. A rate such as `op/s` has none."""
    found = _IN_HEADING.search(heading)
    if found is None or _PLURAL.search(heading):
        return heading, None
    rest = f"{heading[: found.start()]} {heading[found.end() :]}"
    return " ".join(rest.split()).strip(",_"), unit_named(found[1] or found[2] or found[3])


def has_decimal_commas(cells: list[str]) -> bool:
    """Whether a table writes 1,5 for one and a half. `1,500` alone counts as fifteen hundred."""
    return any(map(_DECIMAL_COMMA.match, cells)) and not any(map(_DECIMAL_POINT.match, cells))


def read(cell: str, unit: str | None = None, *, decimal_commas: bool = False) -> Duration | None:
    """The time that `cell` starts with. A bare number is one only if `unit` says what it counts."""

    def number(text: str) -> float:
        text = text.replace(" ", "").replace("'", "")
        return float(text.replace(".", "").replace(",", ".") if decimal_commas else text.replace(",", ""))

    if (parts := _SEVERAL_UNITS.match(cell)) and sum(map(bool, parts.groups())) > 1:
        hours, minutes, seconds = (float(part or 0) for part in parts.groups())
        return Duration(hours * 3600 + minutes * 60 + seconds, "s")
    found = _CELL.match(cell)
    if found is None or (unit := unit_named(found["unit"]) if found["unit"] else unit) is None:
        return None
    scale = SECONDS.get(unit, 1)
    try:
        seconds, spread = number(found["value"]) * scale, number(found["inner"] or found["outer"] or "0")
    except ValueError:  # A version or an address.
        return None
    if found["outer_unit"] == "%":
        spread *= seconds / 100
    else:
        spread *= SECONDS[unit_named(found["outer_unit"])] if found["outer_unit"] else scale
    return Duration(seconds, unit if scale <= 1 else "s", spread)
