"""The base of the typed dicts that the JSON API validates and describes."""

from pydantic import ConfigDict, with_config
from typing_extensions import TypedDict  # Before Python 3.12, pydantic refuses the one in `typing`.


@with_config(ConfigDict(extra="allow", use_attribute_docstrings=True))
class Shape(TypedDict):
    """OpenAPI shows the docstrings of a subclass and its fields. Validation never drops a field."""
