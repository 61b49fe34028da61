"""The name of a test in a report, whose producers each fill the fields of a case in their own way."""

import re

from app.evidence.names import TestName, joined, parse

_CLASS = re.compile(r"(?:[\w$]++\.)*+[A-Z][\w$]*+")


def name_of(classname: str, name: str, file: str = "") -> TestName:
    """The name of a JUnit `<testcase>`."""
    classname, name = " ".join(classname.split()), " ".join(name.split())
    if not classname or not name or name.startswith((f"{classname}.", f"{classname}::")) or name == classname:
        return parse(name or classname or file or "unnamed test")
    if file.endswith(".py"):
        module = re.sub(r"[/\\]", ".", file.removesuffix(".py")).lstrip(".")
        if f"{classname}.".startswith(f"{module}."):
            return parse("::".join([file, *filter(None, classname[len(module) :].split(".")), name]))
    if name.endswith(f" {classname}") or name.startswith(f"{classname} ") or classname.endswith("_spec"):
        return parse(name)  # Mocha and RSpec put the whole description in `name`.
    if classname == "Test suite failed to run":  # Jest then names the file.
        return parse(name)
    if " " in classname:
        return parse(joined(classname, name))
    if "::" in name:
        return parse(f"{classname}::{name}")
    dotted = parse(f"{classname.replace(chr(92), '.')}.{name}")
    if " " not in dotted.label and dotted.parts != (dotted.text,):
        return dotted
    return parse(f"{classname} > {name}" if _CLASS.fullmatch(classname) else joined(classname, name))
