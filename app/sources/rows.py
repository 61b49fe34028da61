"""The issues that `classify` and `duplicates` read."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pydantic import AliasChoices, Field, model_validator

from app.sources.github_objects import address, repository_named_in
from app.sources.json_fields import Body, Lenient, Line, Login, Number, When, explain
from app.sources.json_values import read_values
from app.sources.limits import Unreadable
from app.sources.outcomes import Failed
from app.sources.streams import name_of, open_text


class Row(Lenient):
    """One issue. It has no field for `gold` or `duplicate_of`, so no command can read them."""

    title: Line
    body: Body = ""
    number: Number | None = None
    repo: Line | None = None
    key: Line | None = None
    author: Login = Field(None, validation_alias=AliasChoices("author", "user"))
    created_at: When = Field(None, validation_alias=AliasChoices("created_at", "createdAt", "opened_at"))
    closed_at: When = Field(None, validation_alias=AliasChoices("closed_at", "closedAt"))

    @model_validator(mode="before")
    @classmethod
    def _with_repository(cls, value: Any) -> Any:
        """GitHub's own objects name their repository in other ways."""
        if not isinstance(value, dict) or value.get("repo"):
            return value
        if place := address(str(value.get("html_url") or value.get("url"))):
            return {"number": place.number} | value | {"repo": place.repo.name}
        return value | {"repo": repository_named_in(value)}


def read_rows(path: Path) -> Iterator[Row | Failed]:
    """The rows of a JSON Lines file, gzipped or not, or of standard input for `-`."""
    name = name_of(path)
    try:
        with open_text(path) as stream:
            for item in read_values(stream, name):
                if isinstance(item, Failed):
                    yield item
                    continue
                try:
                    yield Row.model_validate(item[1])
                except ValueError as error:
                    yield Failed(item[0], explain(error))
    except Unreadable as error:
        yield Failed(name, str(error))
