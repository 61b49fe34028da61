"""The address of a page of a listing, which can be asked for in another size."""

from urllib.parse import parse_qsl, urlencode, urlsplit

SIZES = (100, 25, 5, 1)
"""Each divides the one before, so that a smaller page can start where a larger would have."""

_DEFAULT_SIZE = 30
_CURSORS = ("after", "before", "cursor")


def _query(url: str) -> dict[str, str]:
    return dict(parse_qsl(urlsplit(url).query, keep_blank_values=True))


def _with(url: str, query: dict[str, str]) -> str:
    return urlsplit(url)._replace(query=urlencode(query)).geturl()


def size_of(url: str) -> int:
    return int(_query(url).get("per_page", _DEFAULT_SIZE))


def resized(url: str, size: int) -> str | None:
    """The page of `size` that starts with the same item; None if there is no such page."""
    query = _query(url)
    before, rest = divmod((int(query.get("page", 1)) - 1) * size_of(url), size)
    page = {"page": str(before + 1)} if "page" in query else {}
    return None if rest else _with(url, query | page | {"per_page": str(size)})


def smaller(url: str) -> str | None:
    return next(filter(None, (resized(url, size) for size in SIZES if size < size_of(url))), None)


def larger(url: str) -> str | None:
    return next((resized(url, size) for size in reversed(SIZES) if size > size_of(url)), None)


def following(url: str) -> str | None:
    """The next page by its number, for when this one has given no link. None if only a cursor places it."""
    whole = _query(url)
    query = {name: value for name, value in whole.items() if name not in _CURSORS}
    if query != whole and "page" not in query:
        return None
    return _with(url, query | {"page": str(int(query.get("page", 1)) + 1)})
