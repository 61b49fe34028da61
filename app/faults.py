"""What pydantic finds wrong with a value, in the words of a form."""

from collections.abc import Mapping
from typing import Any

from app.text import one_line, shorten

_WORDS = {
    "missing": "fill this in",
    "string_too_long": "use at most {max_length:,} characters",
    "too_long": "give at most {max_length:,}",
    "greater_than_equal": "give {ge:,} or more",
    "less_than_equal": "give {le:,} or less",
    "int_": "give a whole number",
    "float_": "give a number",
    "date": "give a date, such as 2025-03-31",
    "bool_": "switch this on or off",
    "literal_error": "“{given}” is not one of the choices",
}


def in_plain_words(fault: Mapping[str, Any], own: Mapping[str, str] | None = None, quoted: int = 20) -> str:
    """`own` has a form's better words for some types of fault. The value is cut to `quoted` characters."""
    known = {**_WORDS, **(own or {})}
    words = next((words for kind, words in known.items() if fault["type"].startswith(kind)), None)
    if words is None:
        return str(fault["msg"]).removeprefix("Value error, ")
    facts = {
        name: int(value) if isinstance(value, float) and value.is_integer() else value
        for name, value in fault.get("ctx", {}).items()
    }
    return words.format(given=shorten(one_line(str(fault.get("input"))), quoted), **facts)
