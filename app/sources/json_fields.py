"""Field types for reading other people's JSON leniently, with errors that name the field."""

import re
from datetime import UTC, datetime
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from app import times
from app.events import MAX_NUMBER
from app.sources.json_values import listed
from app.text import clean, one_line

_REPO_NAME = re.compile(r"[\w.-]{1,100}/[\w.-]{1,100}", re.A)
_LOGIN = re.compile(r"(?!System\.)\w[\w.-]{0,99}(?:\[bot\])?", re.A)
_PRINTED_LIST = re.compile(r"""\[(?:['"].*['"])?\]""")
_QUOTED = re.compile(r"""(['"])(.{1,200}?)\1""")
_POWERSHELL_TIME = re.compile(r"/Date\(([0-9]{1,13})(?:[+-][0-9]{4})?\)/")
_POWERSHELL_STUMP = re.compile(r"@\{\w+=.*\}|System\.(?:Object\[\]|Collections\.\S+)", re.DOTALL)


def repo_name(value: str) -> str:
    """Check that `value` is `owner/repo`."""
    name = one_line(value)
    if not _REPO_NAME.fullmatch(name):
        raise ValueError(f"{name[:120]!r} is not of the form OWNER/NAME")
    return name


def _time(value: Any) -> times.Time | None:
    # gh writes Go's zero time for what has not happened.
    if value is None or value == "" or str(value).startswith("0001-01-01"):
        return None
    if stamp := _POWERSHELL_TIME.fullmatch(str(value)):
        return times.from_datetime(datetime.fromtimestamp(int(stamp[1]) // 1000, UTC))
    try:
        return times.parse(one_line(value) if isinstance(value, str) else "")
    except ValueError:
        raise ValueError(
            f"{str(value)[:40]!r} is not an ISO 8601 time, such as 2021-03-25T21:21:58Z"
        ) from None


def _whole(value: Any) -> Any:
    if isinstance(value, str) and _POWERSHELL_STUMP.fullmatch(value):
        raise ValueError("PowerShell has cut it off; export again with `ConvertTo-Json -Depth 10`")
    return value


def _labels(value: Any) -> Any:
    if isinstance(_whole(value), str):
        if _PRINTED_LIST.fullmatch(value):
            return [name for _, name in _QUOTED.findall(value)]
        # Blanks are also what PowerShell leaves of a list that lies too deep, so they say nothing.
        return [name for name in value.split(",") if name.strip()] or None
    return value if (names := listed(value)) is None else names


def _login(value: Any) -> Any:
    if not isinstance(value, dict):
        return _whole(value)
    login = value.get("login") or value.get("username")
    if isinstance(login, str) and (value.get("is_bot") or value.get("type") == "Bot"):
        return login.removeprefix("app/").removesuffix("[bot]") + "[bot]"
    return login or None


def _name(value: Any) -> Any:
    return value.get("name") if isinstance(value, dict) else _whole(value)


def _logins(value: Any) -> Any:
    """Never an error: a thread is worth reading without its assignees."""
    people = value.split(",") if isinstance(value, str) else listed(value) or [value]
    named = (_login(each) if isinstance(each, dict) else each for each in people)
    return [login for login in named if isinstance(login, str) and _LOGIN.fullmatch(login.strip())]


def _title(value: Any) -> Any:
    """Never an error either."""
    title = value.get("title") if isinstance(value, dict) else value
    is_text = isinstance(title, str) and title.strip() and not _POWERSHELL_STUMP.fullmatch(title)
    return title if is_text else None


def _cleaned(value: Any) -> Any:
    return clean(value) if isinstance(value, str) else value


Body = Annotated[str, BeforeValidator(lambda value: _cleaned(value) or ""), AfterValidator(str.strip)]
Line = Annotated[str, BeforeValidator(_cleaned), AfterValidator(one_line)]
Login = Annotated[Line | None, BeforeValidator(_login)]
Logins = Annotated[tuple[Line, ...], BeforeValidator(_logins)]
MilestoneTitle = Annotated[Line | None, BeforeValidator(_title)]
LabelName = Annotated[Line, BeforeValidator(_name)]
Labels = Annotated[tuple[LabelName, ...] | None, BeforeValidator(_labels)]
Number = Annotated[int, Field(ge=0, le=MAX_NUMBER)]
RepoName = Annotated[str, AfterValidator(repo_name)]
When = Annotated[times.Time | None, BeforeValidator(_time)]


class Lenient(BaseModel):
    """A JSON object of which unknown keys are ignored."""

    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True)


def explain(error: ValueError) -> str:
    """One line on why an object was refused."""
    if not isinstance(error, ValidationError):
        return str(error)
    first = error.errors()[0]
    field = ".".join(str(part) for part in first["loc"])
    if first["type"] == "missing":
        return f"the field `{field}` is missing"
    if not field:
        return "expected a JSON object"
    return f"field `{field}`: {first['msg'].removeprefix('Value error, ')}"
