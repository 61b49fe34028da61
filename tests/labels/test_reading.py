import pytest

from app.labels.rules.reading import read


@pytest.mark.parametrize(
    "body",
    [
        "It stops here:\n```\nok\nmain.c:3: error: no such type\n```",
        "It stops here:\r\n{noformat}\r\nok\r\nmain.c:3: error: no such type\r\n{noformat}",
        "It stops here:\nmain.c:3: error: no such type",
    ],
)
def test_errors_are_kept_apart_from_prose(body):
    opening = read(body)
    assert (opening.prose, opening.errors) == (("It stops here:",), ("main.c:3: error: no such type",))
    assert opening.signs == (("compiler-error", "main.c:3: error: no such type"),)


def test_a_form_is_not_the_authors_words():
    body = "### Issue type\n\nPerformance\n\n### What happened\n\nThe sum is wrong.\n- Python version: 3.11"
    assert read(body).prose == ("The sum is wrong.",)
    assert read(body).form[:2] == ("### Issue type", "Performance")
