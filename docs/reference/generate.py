"""Write the reference pages from the code: `python docs/reference/generate.py`."""

import ast
import inspect
import json
import re
from collections.abc import Iterable, Iterator
from enum import EnumType
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, get_args

import yaml
from pydantic import BaseModel, SecretStr
from typer.main import get_command

from app.cli.main import cli
from app.config import LabelConfig, RepoConfig
from app.context import Context
from app.settings import PREFIX, Settings
from app.web.api_docs import type_name
from app.web.application import create_app

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]


def pages() -> dict[str, str]:
    """The text of each page, by the name of its file."""
    makers = (commands, settings, configuration, api, action, runners)
    note = "<!-- Made from the code by `make docs`. -->"
    return {f"{make.__name__}.md": "\n\n".join([note, *filter(None, make())]) + "\n" for make in makers}


def table(head: str, rows: Iterable[Iterable[object]]) -> str:
    """Empty without rows."""
    lines = [" | ".join(" ".join(str(cell).split()).replace("|", "or") for cell in row) for row in rows]
    rule = "|".join(["---"] * len(head.split("|")))
    return "\n".join([f"| {head} |", f"|{rule}|", *(f"| {line} |" for line in lines)]) if lines else ""


def code(value: object) -> str:
    return (
        ""
        if value in (None, "", (), [])
        else f"`{value if isinstance(value, str) else json.dumps(value, default=str)}`"
    )


def explained(model: type[BaseModel]) -> dict[str, str]:
    """The docstring below each field."""
    [declared] = ast.parse(inspect.getsource(model)).body
    return {
        field.target.id: below.value.value
        for field, below in pairwise(declared.body)
        if isinstance(field, ast.AnnAssign) and isinstance(below, ast.Expr)
    }


def commands() -> Iterator[str]:
    yield "# Commands"
    yield "A thread is written `owner/repo#N`, as its URL, or as a ticket's key."
    groups: dict[str, list[Any]] = {}
    functions = {each.name: each.callback for each in cli.registered_commands}
    for command in get_command(cli).commands.values():
        groups.setdefault(command.rich_help_panel, []).append(command)
    for group, members in groups.items():
        yield f"## {group}"
        for command in members:
            yield f"### {command.name}"
            yield inspect.cleandoc(command.help)
            shown = (each for each in command.params if not getattr(each, "hidden", False))
            declared = inspect.signature(functions[command.name]).parameters
            rows = (_parameter(each, declared[each.name]) for each in shown)
            yield table("Argument | Default | Meaning", rows)


def _parameter(given: Any, declared: inspect.Parameter) -> list[str]:
    """What Typer's own objects give differs between its versions, so most is taken from the declaration."""
    kind, info = get_args(declared.annotation)[:2]
    flags = [flag for flag in (*given.opts, *given.secondary_opts) if flag.startswith("-")]
    written = " ".join(filter(None, [", ".join(flags), info.metavar])) or declared.name.upper()
    shown = info.show_default and declared.default
    default = "required" if declared.default is declared.empty else code(shown or None)
    one_of = f" One of {', '.join(map(code, choices))}." if (choices := _choices(kind)) else ""
    return [code(written), default, f"{info.help or ''}{one_of}"]


def _choices(kind: Any) -> list[str]:
    if isinstance(kind, EnumType):
        return [each.value for each in kind]
    return (
        [kind] if isinstance(kind, str) else [choice for each in get_args(kind) for choice in _choices(each)]
    )


def settings() -> Iterator[str]:
    yield "# Settings"
    yield (
        "These are environment variables, also read from `.env` in the current folder. A secret can be "
        "given as a file: `TRIAGEBOX_API_TOKEN_FILE=/run/secrets/token`. `triagebox doctor` checks them."
    )
    meanings = explained(Settings)
    rows = (
        [
            code(PREFIX + name.upper()),
            "yes" * (field.annotation == SecretStr | None),
            "" if field.default_factory else code(field.default),
            meanings[name],
        ]
        for name, field in Settings.model_fields.items()
    )
    yield table("Variable | Secret | Default | Meaning", rows)


def configuration() -> Iterator[str]:
    yield "# A repository's configuration"
    yield (
        "These are the keys of [`.github/triagebox.yml`](../going-live.md#switch-it-on), a YAML file "
        "of at most 32 KB without aliases. `null` gives a key its default. `LABEL` is `flaky-test`, "
        "`performance`, `build-failure`, or one of the tracker's own, which is then learned."
    )
    yield table("Key | Default | Meaning", _keys(RepoConfig, ""))


def _keys(model: type[BaseModel], prefix: str) -> Iterator[list[str]]:
    meanings = explained(model)
    for name, field in model.model_fields.items():
        if isinstance(field.default, BaseModel):
            yield from _keys(type(field.default), f"{name}.")
        elif LabelConfig in get_args(field.annotation):
            yield from _keys(LabelConfig, f"{name}.LABEL.")
        else:
            yield [code(prefix + name), code(field.default), meanings[name]]


def api() -> Iterator[str]:
    with TemporaryDirectory() as folder:
        context = Context.open(Settings(_env_file=None, database_url=f"sqlite:///{folder}/store.db"))
        described = create_app(context).openapi()
        context.store.close()
    yield "# The JSON API"
    yield described["info"]["description"]
    for path, operations in described["paths"].items():
        for verb, operation in operations.items():
            yield f"## `{verb.upper()} {path}`"
            yield operation.get("description", "")
            for status, answer in operation["responses"].items():
                schema = answer.get("content", {}).get("application/json", {}).get("schema")
                if status.startswith("2"):
                    yield f"Answers {status}" + (f" with {_type(schema)}." if schema else ".")
            asked = (each for each in operation.get("parameters", ()) if each["in"] != "path")
            yield table("Parameter | Type | Default | Meaning", map(_query_field, asked))
    yield "## Shapes"
    for name, schema in described["components"]["schemas"].items():
        if "ValidationError" not in name:
            yield f"### {name}"
            yield schema.get("description", "")
            fields = schema.get("properties", {}).items()
            rows = ([code(key), _type(shape), shape.get("description", "")] for key, shape in fields)
            yield table("Field | Type | Notes", rows) or _type(schema)


def _type(schema: dict[str, Any]) -> str:
    """With a link to each shape."""
    named = set(re.findall(r"schemas/(\w+)", json.dumps(schema)))
    return re.sub(
        r"\w+", lambda m: f"[{m[0]}](#{m[0].lower()})" if m[0] in named else m[0], type_name(schema)
    )


def _query_field(field: dict[str, Any]) -> list[str]:
    default = "required" if field.get("required") else code(field["schema"].get("default"))
    kind = _type(field["schema"]).removesuffix(" | null")
    return [code(field["name"]), kind, default, field.get("description", "")]


def action() -> Iterator[str]:
    yield "# The Action's inputs"
    inputs = yaml.safe_load((ROOT / "action.yml").read_text("utf-8"))["inputs"].items()
    yield table(
        "Input | Default | Meaning", ([code(n), code(i["default"]), i["description"]] for n, i in inputs)
    )


def runners() -> Iterator[str]:
    yield "# Test runners"
    yield "Failed tests are read from the output of these. You can [add one](../extending.md#a-test-runner)."
    files = sorted((ROOT / "app/evidence/runners").glob("*.toml"))
    rows = (
        [code(each.stem), each.read_text("utf-8").partition("\n")[0].removeprefix("# ")] for each in files
    )
    yield table("File | Reads", rows)


if __name__ == "__main__":
    for name, text in pages().items():
        (HERE / name).write_text(text, "utf-8")
