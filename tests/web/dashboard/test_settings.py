"""The settings form saves what was edited on it, however old the page is."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from selectolax.lexbor import LexborHTMLParser
from sqlalchemy import insert

from app.config import config_changes
from app.store import configs, stored_settings
from app.store.tables.learning import label_models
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


def problems(answer):
    """The message beside each field that is marked as wrong."""
    wrong = LexborHTMLParser(answer.text).css("[aria-invalid]")
    return {field.attributes["name"]: field.parent.parent.css_first(".problem").text() for field in wrong}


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
    assert conflicts(refused) == [["flaky-test: Apply from", "0.9", "0.7"]]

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
    assert conflicts(asked) == [["Mode", "shadow", "live"], ["Digest: Hour", "9", "7"]]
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


WITHOUT_A_FIELD = {
    "labels.Wallet.name": "An own label is asked for by its name on GitHub. Only a file tells the two apart.",
}


def test_every_setting_has_a_labelled_field_or_a_reason(box, client):
    run("config", NAME, "--set", "-", input="labels: {Wallet: {}}")
    page = LexborHTMLParser(client.get("/settings").text)
    offered = {field.attributes["name"] for field in page.css("label [name]") if field.parent.text().strip()}
    assert config_changes.every(config(box)).keys() - offered == WITHOUT_A_FIELD.keys()


def test_every_wrong_value_has_its_message_at_once_and_all_that_was_typed_is_kept(box, client):
    run("config", NAME, "--set", "-", input="labels: {v1.2: {}, perfomance: {}}")
    wrong = {
        "digest.timezone": ("Berlin", "Did you mean Europe/Berlin?"),
        "digest.hour": ("24", "Give 23 or less."),
        "digest.people": ("a@example.org, nobody", "“nobody” is not a mail address."),
        "labels.flaky-test.apply": ("1.5", "Give 1 or less."),
        "limits.storm": ("many", "Give a whole number."),
        "labels.v1.2.precision": ("0,9", "such as 0.8"),
        "labels.perfomance.apply": ("0.9", "needs a precision too"),
        "labels.performance.suggest": ("0.9", "must not be above “Apply from”"),
        "labels.performance.also": ("x" * 101, "at most 100 characters"),
        "labels.flaky-test.name": ("ci", "cannot mean both"),
        "labels.build-failure.also": ("red, CI", "cannot mean both"),
        "tests.patterns": ("*a" * 20, "wildcards"),
    }
    typed = {key: value for key, (value, _) in wrong.items()} | {
        "labels.performance.apply": "0.5",
        "mode": "shadow",
    }
    tab, before = fields(client.get("/settings")), config(box)
    refused = save(client, tab, typed | {"writes.ci_comments": None})
    said = problems(refused)
    assert (refused.status_code, config(box), said.keys()) == (400, before, wrong.keys())
    assert {key: said[key] for key, (_, words) in wrong.items() if words not in said[key]} == {}
    assert typed.items() <= fields(refused).items() and "writes.ci_comments" not in fields(refused)
    assert not [key for key in wrong if key in LexborHTMLParser(refused.text).css_first("body").text()]


def test_a_repeated_save_changes_nothing_and_succeeds(box, client):
    run("config", NAME, "--set", "-", input="labels: {Wallet: {precision: 0.8}}")
    tab, edits = fields(client.get("/settings")), {"limits.storm": "7", "labels.Wallet.learn": None}
    origins = []
    for _ in range(2):
        assert "Saved." in save(client, tab, edits).text
        with box.store.read() as connection:
            origins.append(configs.origin(connection, box.context.repositories()[0].id))
        box.clock.advance(minutes=1)
    assert (origins[0], config(box).limits.storm, config(box).own_labels) == (origins[1], 7, {})
    assert "no longer learned" in save(client, tab, {"labels.Wallet.precision": "0.7"}).text


def test_one_name_is_refused_for_two_labels_however_it_comes(box, client):
    run("config", NAME, "--set", "-", input="labels: {Wallet: {}}")
    tab = fields(client.get("/settings"))
    save(client, tab, {"labels.flaky-test.name": "ci"})
    before = config(box)
    late = save(client, tab, {"labels.performance.name": "CI"})
    assert (late.status_code, list(problems(late))) == (409, ["labels.performance.name"])
    for name in ("build-failure", "wallet"):
        assert list(problems(save(client, tab, {"labels.performance.name": name}))) == [
            "labels.performance.name"
        ]
    for refused in (
        run("labels", "performance", "--name", "ci"),
        run(
            "config", NAME, "--set", "-", input="labels: {performance: {name: x}, build-failure: {also: [X]}}"
        ),
        run("config", NAME, "--set", "-", input="labels: {CI: {}}"),
    ):
        assert refused.exit_code and "cannot mean both" in " ".join(refused.stderr.split())
    assert config(box) == before


def test_stored_settings_with_one_name_for_two_labels_open_and_can_be_mended(box, client):
    with box.store.write() as connection:
        labels = {"flaky-test": {"name": "ci"}, "performance": {"name": "ci"}}
        stored_settings.put(connection, "config", {"labels": labels}, box.context.repositories()[0].id)
    saved = save(client, fields(client.get("/settings")), {"digest.hour": "7"})
    assert "Saved." in saved.text and "is a name of both" in saved.text
    assert "is a name of both" not in save(client, fields(saved), {"labels.performance.name": ""}).text


def test_someone_who_unsubscribed_is_shown_as_having_left(box, client):
    save(client, fields(client.get("/settings")), {"digest.people": "Ann@example.org, bo@example.org"})
    run("digest", "--repo", NAME, "--unsubscribe", "ann@example.org")
    digest, settings = (LexborHTMLParser(client.get(path).text) for path in ("/digest", "/settings"))
    assert [word for word in digest.css_first("#recipients").text().split() if "@" in word] == [
        "bo@example.org"
    ]
    for said in (
        digest.css_first("#unsubscribed").text(),
        settings.css_first("#unsubscribed").text(),
        run("config", NAME).stderr,
    ):
        assert "no longer mailed: ann@example.org" in said


def test_a_week_that_cannot_be_shown_has_its_message_in_the_form(client):
    answer = client.get("/digest?week=soon")
    assert (answer.status_code, list(problems(answer))) == (400, ["week"])
    assert "not an ISO week" in problems(answer)["week"]


def test_a_model_of_another_release_is_not_offered(box, client):
    model = {
        "version": "0-old",
        "base_version": "0",
        "trained_at": box.context.now(),
        "examples": 1,
        "trials": {},
    }
    with box.store.write() as connection:
        own = {"repository_id": box.context.repositories()[0].id, "content": b"of another release"}
        connection.execute(insert(label_models).values(model | own))
    page = client.get("/settings").text
    assert "This release cannot use it" in page and "/settings/model" not in page
