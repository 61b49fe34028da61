"""A tracker's own labels on the pages, in the API and on the command line."""

import pytest
from markupsafe import escape
from selectolax.lexbor import LexborHTMLParser

from tests.examples import DAY, NAME, pull
from tests.harness import json_lines, run
from tests.labels.example_project import areas, labels_of
from tests.web.dashboard.test_changes import config
from tests.web.dashboard.test_settings import fields, save

LABEL = 'area: "Keys"/v1.2, <script>🔑'


@pytest.fixture
def client(box, visit, monkeypatch):
    box.take(*areas(60, label=LABEL), pull(900, 90 * DAY, "Keystore forgets the printer"))
    monkeypatch.setenv("TRIAGEBOX_DATABASE_URL", box.url)
    return visit(box)


def words(answer, selector):
    return " ".join(LexborHTMLParser(answer.text).css_first(selector).text(separator=" ").split())


def test_from_the_settings_page_to_a_decision(box, client):
    assert "have not been tried yet" in client.get("/settings").text
    assert "Training is waiting" in client.post("/settings/train").text
    box.work()
    assert f"{LABEL} 20 100% of 7 100% of 7" in words(client.get("/settings"), "[aria-label^='Labels that']")
    client.post("/settings/labels", data={"answer": "learn", "label": LABEL})
    box.work()
    assert f"{LABEL} Only suggested" in words(client.get(""), "[aria-label$='own labels']")
    for path in ("", "/settings", "/threads", "/threads/900", "/queues/labels"):
        page = client.get(path).text
        assert escape(LABEL) in page
        assert "<script>🔑" not in page

    client.post("/threads/900/decide", data={"kind": "label", "subject": LABEL, "answer": "yes"})
    assert labels_of(box, 900) == {LABEL: "maintainer"}
    for path in ("/threads", "/threads.csv", f"http://testserver/api/v1/repos/{NAME}/issues"):
        found = client.get(path, params={"label": LABEL.upper()}).text
        assert "forgets the printer" in found
        assert "Document the" not in found
        assert client.get(path, params={"label": "Unheard of"}).status_code == 422


def test_the_form_changes_keeps_and_drops_it(box, client):
    run("labels", LABEL, "--learn")
    form = fields(client.get("/settings"))
    save(client, form, {f"labels.{LABEL}.precision": "0.8"})
    save(client, form, {"digest.hour": "7"})
    assert config(box).labels[LABEL].precision == 0.8
    assert (
        save(client, fields(client.get("/settings")), {f"labels.{LABEL}.precision": "8"}).status_code == 400
    )
    save(client, fields(client.get("/settings")), {f"labels.{LABEL}.learn": None})
    assert config(box).labels == {}


def test_from_the_command_line(box, client):
    assert run("list", "--label", LABEL).exit_code == run("labels", LABEL, "--apply", "0.5").exit_code == 2
    told = run("config", NAME, "--set", "-", input=f"labels:\n  '{LABEL}':\n  Othr: {{}}\n").stderr
    assert "Othr: The tracker is not known to have this label" in told
    assert "precision 100% (7 of 7) and recall 100% (7 of 7)" in " ".join(run("train").stdout.split())
    own, missing = json_lines(run("train", "--repo", NAME, "--json"))[0]["own_labels"]
    assert (own["label"], own["state"], missing["needed"]) == (LABEL, "suggested", 15)
    assert f"{LABEL} (model, " in run("show", f"{NAME}#900").stdout
    assert len(json_lines(run("list", "--label", LABEL.lower(), "--json"))) == 20
    assert f"threads: {LABEL}, chosen by" in run("models", "--use", str(own["model"])).stdout
    assert "would only have been suggested" in " ".join(run("replay").stdout.split())
    run("labels", "othr", "--no-learn")
    assert list(config(box).labels) == [LABEL]
    run("config", NAME, "--reset", f"labels.{LABEL}")
    assert config(box).labels == {}
