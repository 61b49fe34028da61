import re

from hypothesis import given
from hypothesis import strategies as st

from app.web.site.file_names import paged, safe


@given(st.text(max_size=300) | st.text("aA._-/", max_size=8))
def test_any_name_is_safe_and_meets_no_other(name):
    assert re.fullmatch(r"[a-z0-9]([a-z0-9._-]{0,70}[a-z0-9_])?", safe(name))
    others = {name.swapcase(), name + " ", safe(name), paged(safe(name), 2).removesuffix(".html")} - {name}
    assert not {paged(safe(other), 1) for other in others} & {paged(safe(name), page) for page in (1, 2)}


def test_names_stay_the_same_so_that_links_from_elsewhere_hold():
    assert [safe(name) for name in ("next.js", "12")] == ["next.js", "12"]
    assert safe("tests/test_io.py::test_bind") == "tests-test-io-py-test-bind--cf54b0497111003a"
    assert safe("con").startswith("con--")
