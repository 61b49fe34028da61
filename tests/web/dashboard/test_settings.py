"""The settings form saves what was edited on it, however old the page is."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from selectolax.lexbor import LexborHTMLParser

from tests.examples import NAME, opened
from tests.harness import run
from tests.web.dashboard.test_changes import config


def fields(answer):
    """What a browser would send from the page's form."""
    form = LexborHTMLParser(answer.text).css_first("form[action$='/settings']")
    sent = form.css("input:not([type=checkbox], [type=radio]), input[checked]")
    day = {"digest.day": form.css_first("option[selected]").attributes["value"]}
    return {field.attributes["name"]: field.attributes.get("value") or "" for field in sent} | day


def save(client, form, edits):
    """None unticks a box."""
    return client.post("/settings", data={k: v for k, v in (form | edits).items() if v is not None})


def conflicts(answer):
    rows = LexborHTMLParser(answer.text).css("#conflicts tbody tr")
    return [[cell.text() for cell in row.css("td")] for row in rows]


@pytest.fixture
def client(box, visit, monkeypatch):
    """A maintainer of a repository that is live."""
    box.take(opened(1))
    monkeypatch.setenv("TRIAGEBOX_DATABASE_URL", box.url)
    assert run("config", NAME, "--set", "-", input="mode: live").exit_code == 0
    return visit(box)


def test_an_old_tab_saves_only_its_own_edit(box, client):
    tab = fields(client.get("/settings"))
    save(client, tab, {"mode": "shadow", "ignore.labels": "no-triage", "writes.ci_comments": None})
    assert "Saved." in save(client, tab, {"digest.hour": "7"}).text
    now = config(box)
    assert (now.mode, now.ignore.labels, now.digest.hour) == ("shadow", ("no-triage",), 7)
    assert (now.writes.ci_comments, now.writes.issue_labels) == (False, True)


@pytest.mark.parametrize("other", ["tab", "replay", "command"])
def test_a_conflict_is_told_and_what_was_typed_is_kept(box, client, other):
    key, tab = "labels.flaky-test.apply", fields(client.get("/settings"))
    {
        "tab": lambda: save(client, tab, {key: "0.9"}),
        "replay": lambda: client.post("/replay/cutoff", data={"label": "flaky-test", "cutoff": "0.9"}),
        "command": lambda: run("labels", "flaky-test", "--apply", "0.9"),
    }[other]()
    save(client, tab, {"mode": "shadow"})
    before = config(box)

    refused = save(client, tab, {key: "0.7", "digest.hour": "7", "writes.ci_comments": None})
    assert (refused.status_code, config(box)) == (409, before)
    assert conflicts(refused) == [[key, "0.9", "0.7"]]

    assert "Saved." in save(client, fields(refused), {}).text
    now = config(box)
    assert (now.labels["flaky-test"].apply, now.digest.hour, now.writes.ci_comments) == (0.7, 7, False)
    assert now.mode == "shadow"


def test_the_same_value_or_another_spelling_of_the_old_one_is_no_conflict(box, client):
    save(client, fields(client.get("/settings")), {"digest.people": "a@example.org, b@example.org"})
    tab = fields(client.get("/settings"))
    save(client, tab, {"digest.hour": "7", "digest.people": "a@example.org"})
    # A browser takes the spaces out of a list of addresses.
    assert (
        "Saved."
        in save(client, tab, {"digest.hour": "07", "digest.people": "a@example.org,b@example.org"}).text
    )
    assert (config(box).digest.hour, config(box).digest.people) == (7, ("a@example.org",))


def test_correcting_a_mistake_on_an_old_page_undoes_nothing(box, client):
    tab = fields(client.get("/settings"))
    save(client, tab, {"mode": "shadow"})
    refused = save(client, tab, {"digest.timezone": "Berlin", "writes.ci_comments": None})
    assert refused.status_code == 400
    save(client, fields(refused), {"digest.timezone": "Europe/Berlin"})
    now = config(box)
    assert (now.mode, now.digest.timezone, now.writes.ci_comments) == ("shadow", "Europe/Berlin", False)


def test_edits_that_do_not_go_with_anothers_are_refused(box, client):
    tab = fields(client.get("/settings"))
    save(client, tab, {"labels.performance.apply": "0.5"})
    refused = save(client, tab, {"labels.performance.suggest": "0.8"})
    assert (refused.status_code, "must not be above" in refused.text) == (409, True)
    assert [fields(refused)[f"labels.performance.{name}"] for name in ("apply", "suggest")] == ["0.5", "0.8"]
    assert config(box).labels["performance"].suggest is None


def test_a_request_without_the_record_sets_only_what_it_names(box, client):
    client.post("/settings", data={"mode": "live", "digest.hour": "7", "writes.ci_comments": "false"})
    now = config(box)
    assert (now.digest.hour, now.writes.ci_comments, now.writes.issue_labels) == (7, False, True)


def test_a_whole_page_without_the_record_is_shown_back_before_it_undoes_anything(box, client):
    tab = fields(client.get("/settings"))
    save(client, tab, {"mode": "shadow"})
    asked = save(client, tab, {"shown": None, "digest.hour": "7"})
    assert (asked.status_code, config(box).mode) == (409, "shadow")
    assert conflicts(asked) == [["mode", "shadow", "live"], ["digest.hour", "9", "7"]]
    assert save(client, tab, {"shown": "{"}).status_code == 400


def test_a_name_with_a_comma_outlasts_an_edit_of_its_list(box, client):
    run("config", NAME, "--set", "-", input="""ignore: {labels: ['needs "info", stale']}""")
    tab = fields(client.get("/settings"))
    save(client, tab, {"ignore.labels": tab["ignore.labels"] + ", wontfix"})
    assert config(box).ignore.labels == ('needs "info", stale', "wontfix")


def test_saves_at_the_same_moment_all_hold(box, client):
    tab = fields(client.get("/settings"))
    edits = [
        {"digest.hour": "7"},
        {"mode": "shadow"},
        {"digest.day": "friday"},
        {"limits.writes_per_hour": "5"},
    ]
    with ThreadPoolExecutor(len(edits)) as pool:
        list(pool.map(lambda edit: save(client, tab, edit), edits))
    now = config(box)
    assert (now.digest.hour, now.mode, now.digest.day, now.limits.writes_per_hour) == (
        7,
        "shadow",
        "friday",
        5,
    )
