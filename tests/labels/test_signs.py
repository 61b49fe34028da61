import pytest

from app.labels.rules.model import Subject, shipped
from app.labels.rules.signs import find_signs


@pytest.mark.parametrize(
    ("kind", "line"),
    [
        ("compiler-error", "src/Cart.java:[12,8] cannot find symbol"),
        ("linker-error", "/usr/bin/ld: cannot find -lexample"),
        ("build-stopped", "make[2]: *** [all] Error 1"),
        ("build-command", "./configure --prefix=/opt/exämple"),
        ("program", "fn main() {"),
        ("trace", "Traceback (most recent call last):"),
        ("test-failed", "--- FAIL: TestDrain (0.01s)"),
        ("test-file", "spec/cart/total.rb:12"),
        ("timing", "ns/op 1200"),
        ("ci-run", "https://github.com/example/shop/actions/runs/1"),
    ],
)
def test_a_kind_is_found_with_its_line(kind, line):
    assert find_signs(f"Voilà:\n{line}\nThat is all.") == ((kind, line),)


def test_plain_words_show_nothing():
    assert find_signs("We should make all buttons blue. \ud800") == ()


def build_score(title, body=""):
    return shipped().judge([Subject(title, body)])[0][2].score


def test_what_is_pasted_tells_a_broken_build_from_a_users_program():
    log = build_score("Trouble compiling", "```\n./configure\nmake[1]: *** [all] Error 2\n```")
    program = build_score("Trouble compiling", "```\nfn main() { go(); }\n```")
    assert log >= shipped().cutoffs["build-failure"].apply > program


def test_a_dotted_name_is_no_build():
    assert build_score("example.compile fails") < shipped().cutoffs["build-failure"].apply
