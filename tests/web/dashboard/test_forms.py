"""A refused form comes back as it was sent, and says nothing that is not so."""

import pytest
from selectolax.lexbor import LexborHTMLParser

from tests.bot.conftest import shadow  # noqa: F401
from tests.bot.project import LIVE, flaky
from tests.examples import NAME, opened
from tests.fake_github.fixtures import github, quick_hub  # noqa: F401
from tests.harness import run
from tests.web.dashboard.test_changes import config, page, press
from tests.web.dashboard.test_settings import fields, save

OUT_OF_DATE = {"X-CSRF-Token": "that of an earlier session"}


def ticked(html):
    return [box.attributes["value"] for box in html.css("main [type=checkbox][checked]")]


@pytest.mark.parametrize("kept", [(), (1,), (0, 2), (0, 1, 2)])
def test_a_refused_backlog_keeps_its_ticks(shadow, visit, kept):  # noqa: F811
    for name in "abc":
        shadow.open(*flaky(f"tests/test_{name}.py::test_{name}"))
    shadow.configure(LIVE)
    client = visit(shadow.box)
    offered = ticked(page(client, "/actions/backlog"))
    chosen = [offered[each] for each in kept]
    label = press(client, "/actions/backlog", "Add the ticked labels on GitHub")
    client.headers.update(OUT_OF_DATE)
    refused = label(chosen=chosen)
    assert (len(offered), refused.status_code, ticked(LexborHTMLParser(refused.text))) == (3, 403, chosen)


@pytest.mark.parametrize("chosen", [[], ["true"]])
def test_a_refused_opening_keeps_its_tick(quick_box, visit, chosen):
    quick_box.take(opened(1))
    client = visit(quick_box, operator=True)
    assert not ticked(page(client, "/access"))
    open_up = press(client, "/access", "Open to everyone")
    client.headers.update(OUT_OF_DATE)
    refused = open_up(is_public=chosen)
    assert (refused.status_code, ticked(LexborHTMLParser(refused.text))) == (403, chosen)


def test_a_refusal_after_a_save_does_not_say_saved(quick_box, visit):
    quick_box.take(opened(1))
    client = visit(quick_box)
    saved = save(client, fields(client.get("/settings")), {"digest.hour": "7"})
    client.headers.update(OUT_OF_DATE)
    refused = save(client, fields(saved), {"digest.hour": "8"})
    assert (refused.status_code, fields(refused)["digest.hour"], config(quick_box).digest.hour) == (
        403,
        "8",
        7,
    )
    assert ("Saved." in saved.text, "Saved." in refused.text) == (True, False)


def test_a_field_with_a_space_in_its_name_is_tied_to_its_message(box, visit, monkeypatch):
    box.take(opened(1))
    monkeypatch.setenv("TRIAGEBOX_DATABASE_URL", box.url)
    assert run("config", NAME, "--set", "-", input="labels: {good first issue: {}}").exit_code == 0
    client = visit(box)
    refused = save(client, fields(client.get("/settings")), {"labels.good first issue.precision": "2"})
    html = LexborHTMLParser(refused.text)
    ids = html.css_first("[aria-invalid]").attributes["aria-describedby"].split()
    assert [each.text() for each in html.css("[id]") if each.id in ids] == ["Give 1 or less."]


def test_settings_may_come_as_a_multipart_form(quick_box, visit):
    quick_box.take(opened(1))
    answer = visit(quick_box).post("/settings", files={"digest.hour": (None, "7"), "mode": ("a.txt", "live")})
    assert (answer.status_code, config(quick_box).digest.hour, config(quick_box).mode) == (200, 7, "shadow")


@pytest.mark.parametrize("how", ["data", "files"])
def test_settings_that_cannot_be_read_are_refused(quick_box, visit, how):
    quick_box.take(opened(1))
    many = {f"field-{n}": "x" if how == "data" else (None, "x") for n in range(1001)}
    refused = visit(quick_box).post("/settings", **{how: many})
    assert (refused.status_code, "Too many fields" in refused.text) == (400, True)


def test_an_upload_that_calls_itself_a_form_is_taken_as_a_file(quick_box, visit):
    """That is what `curl --data-binary` sends."""
    quick_box.take(opened(1))
    row = f'{{"repository": "{NAME}", "number": 2, "title": "This & that"}}'
    as_form = {"Content-Type": "application/x-www-form-urlencoded", "Accept": "application/json"}
    assert visit(quick_box).post("/import", content=row, headers=as_form).status_code == 202
    quick_box.work()
    assert quick_box.show(f"{NAME}#2")["title"] == "This & that"
