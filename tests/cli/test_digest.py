import email
import email.policy

import pytest
from markdown_it import MarkdownIt

from app.digest.content import SECTIONS
from tests import examples
from tests.digest import project
from tests.digest.project import ANN, LIST, WEEK
from tests.harness import json_lines, run


@pytest.fixture
def store(quick_box, monkeypatch):
    quick_box.take(*project.busy_week())
    monkeypatch.setenv("TRIAGEBOX_DATABASE_URL", quick_box.url)
    return quick_box


def test_json_has_the_sections(store):
    project.breaks(store, 0, 1, 2)
    [found] = json_lines(run("digest", "--repo", examples.NAME.upper(), "--week", WEEK, "--json"))
    assert (found["repo"], found["week"], found["quiet"]) == (examples.NAME, WEEK, False)
    assert [section for section in SECTIONS if not found[section]] == ["broken_on_release", "was_broken"]
    assert (found["broken"][0]["test"], found["broken"][0]["breakage"]["commits"]) == (
        "a.GearTest.testTurn",
        3,
    )


def test_an_old_archive_points_to_its_last_week(store):
    result = run("digest")
    assert "a quiet week" in result.stdout
    assert f"--week {WEEK}" in result.stderr


def test_a_week_is_written_to_a_file_without_any_mail_settings(store, tmp_path):
    for name in ("week.eml", "week.html", "week.md"):
        assert run("digest", "--week", WEEK, "--output", tmp_path / name).exit_code == 0
    mail = email.message_from_bytes((tmp_path / "week.eml").read_bytes(), policy=email.policy.default)
    assert mail.get_body(["plain"]).get_content().splitlines() == project.preview(store).text.splitlines()
    assert (tmp_path / "week.html").read_text("utf-8") == project.preview(store).html
    page = MarkdownIt().render((tmp_path / "week.md").read_text("utf-8"))
    assert "<h2>New (1)</h2>" in page and "<code>test_widgets.py::test_fresh</code></a>" in page


def test_send_reaches_only_those_who_have_not_had_it(office, store):
    project.configure(store, people=[ANN], lists=[LIST])
    office.refusals = {ANN: "550 5.1.1 No such user"}
    first = run("digest", "--week", WEEK, "--send")
    assert first.exit_code == 1
    assert f"{ANN}: failed (550" in first.stderr
    office.refusals = {}
    assert run("digest", "--week", WEEK, "--send").exit_code == 0
    assert "everyone has had it" in run("digest", "--week", WEEK, "--send").stderr
    assert "quiet week" in run("digest", "--send").stderr
    assert office.recipients() == [ANN, LIST]


def test_a_copy_goes_to_one_address_off_the_record(office, store):
    project.configure(store, lists=[LIST])
    assert run("digest", "--week", WEEK, "--send", "--to", ANN).exit_code == 0
    assert office.recipients() == [ANN]
    run("digest", "--week", WEEK, "--send")
    assert office.recipients() == [ANN, LIST]


def test_someone_who_asked_by_mail_is_unsubscribed(office, store):
    project.configure(store, people=[ANN], lists=[LIST])
    assert run("digest", "--repo", examples.NAME, "--unsubscribe", ANN.upper()).exit_code == 0
    run("digest", "--week", WEEK, "--send")
    assert office.recipients() == [LIST]


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["--week", "12"], "not an ISO week"),
        (["--week", "2999-W01"], "has not begun"),
        (["--repo", "no/such"], "no repository"),
        (["--output", "/no/such/folder.eml"], "cannot write"),
        (["--send"], "TRIAGEBOX_SMTP_URL"),
        (["--to", ANN], "--send"),
        (["--revoke-links"], "needs --repo"),
        (["--repo", examples.NAME, "--unsubscribe", ANN], "not among"),
        (["--send", "--to", f"{ANN}\nBcc: {LIST}"], "not a mail address"),
    ],
)
def test_wrong_use(store, arguments, said):
    result = run("digest", *arguments)
    assert result.exit_code == 2
    assert said in result.stderr
