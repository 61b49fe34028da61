"""JUnit in and the register out, through the commands and a real server."""

import io
import json
import zipfile

import pytest
from fastapi.testclient import TestClient

from app.web.application import create_app
from tests.examples import NAME, issue_json
from tests.flakes.example_runs import TEST, TIMEOUT, register, xml
from tests.harness import json_lines, run, serving

CUT_OFF = b'<testsuite name="example">\n<testcase name="a">'


def zipped(**members):
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return packed.getvalue()


def import_(tmp_path, content, *flags):
    (path := tmp_path / "results").write_bytes(content)
    return run("import", path, "--json", *flags)


def test_import_and_flakes(tmp_path):
    flags = (
        "--repo",
        NAME,
        "--commit",
        "abc1234",
        "--job",
        "linux",
        "--pr",
        5,
        "--url",
        "https://ci.example.org/1",
    )
    packed = zipped(a=xml(testSpin=TIMEOUT), b=xml(testStop=None), notes=b"INFO all done\n")
    assert json_lines(import_(tmp_path, packed, *flags)) == [
        {"events": 2, "new": 2, "skipped": 1, "failed": 0}
    ]
    assert json_lines(import_(tmp_path, packed, *flags))[0]["new"] == 0
    import_(tmp_path, xml(testSpin=None).decode().encode("utf-16"), *flags, "--attempt", 2)
    [entry] = json_lines(run("flakes", "--json"))
    assert (entry["test"], entry["runs"], entry["flake_rate"], entry["pulls_hit"]) == (TEST, 2, 0.5, [5])
    assert "flake rate 50.0%" in run("flakes", "--repo", NAME).stdout
    assert "https://ci.example.org/1" in run("flakes", "--test", "WidgetTest#testSpin").stdout
    assert "**/org/example/WidgetTest#testSpin\n" in run("flakes", "--format", "maven").stdout
    assert f"Left out {TEST}" in run("flakes", "--format", "pytest").stderr
    assert run("flakes", "--status", "fixed", "--json").stdout == ""


def test_a_declared_encoding_is_honoured(tmp_path):
    retried = '<testcase classname="A" name="größe"><flakyFailure/></testcase>'
    text = f'<?xml version="1.0" encoding="ISO-8859-1"?><testsuite>{retried}</testsuite>'
    import_(tmp_path, text.encode("latin-1"), "--repo", NAME)
    assert json_lines(run("flakes", "--json"))[0]["test"] == "A.größe"


def test_a_quarantine_list_spares_tests_that_only_share_a_prefix(tmp_path):
    body = "```\n1.00s call     tests/test_a.py::test_spin_fast\n```"
    issue = {"number": 1, "title": "tests/test_a.py::test_spin is flaky", "body": body}
    import_(tmp_path, json.dumps(issue).encode(), "--repo", NAME)
    result = run("flakes", "--format", "pytest")
    assert (result.stdout, "test_spin_fast" in result.stderr) == ("", True)


@pytest.mark.parametrize(
    ("content", "flags", "status", "message"),
    [
        (xml(testSpin=None), (), 1, "--repo"),
        (CUT_OFF, ("--repo", NAME), 1, "results: line 2: malformed XML"),
        (xml(testSpin=None), ("--repo", NAME, "--attempt", 0), 2, "--attempt must"),
    ],
)
def test_bad_imports_say_why(tmp_path, content, flags, status, message):
    result = import_(tmp_path, content, *flags)
    assert result.exit_code == status
    assert message in result.stderr


@pytest.mark.slow
def test_uploads_and_the_api(tmp_path):
    base = f"/api/v1/repos/{NAME}"
    with serving(tmp_path) as server:
        client, failing = server.client, xml(testSpin=TIMEOUT, testStop=TIMEOUT)

        def send(**request):
            return client.post(f"{base}/test-runs", **request)

        assert send(content=failing, headers={"Authorization": "Bearer wrong"}).status_code == 401
        assert client.get(f"{base}/flakes", headers={"Authorization": ""}).status_code == 401
        assert client.get(f"{base}/flakes").status_code == 404
        assert [send(content=failing, params={"commit": "c1", "pull": ""}).status_code for _ in "12"] == [
            201,
            200,
        ]
        files = [
            ("file", ("a.zip", zipped(good=xml(testSpin=None), bad=CUT_OFF))),
            ("file", xml(testStop=None)),
        ]
        answer = send(files=files, data={"commit": "c1", "attempt": "2"}).json()
        assert (answer["new"], answer["unreadable"][0][:17]) == (2, "a.zip/bad: line 2")
        refused = [send(content=CUT_OFF), send(content=b""), send(content=failing, params={"attempt": "x"})]
        assert [each.status_code for each in refused] == [400, 400, 422]

        first = client.get(f"{base}/flakes", params={"per_page": 1})
        assert (first.headers["X-Total-Count"], first.json()[0]["test"]) == ("2", TEST)
        assert "next" not in client.get(first.links["next"]["url"]).links
        assert client.get(f"{base}/flakes/history", params={"test": "testSpin"}).json()["runs"] == 2
        assert "testStop" in client.get(f"{base}/flakes/quarantine", params={"format": "gradle"}).text
        gaps = client.get(f"{base}/commits/c1/failures").json()["gaps"]
        assert [gap["why"] for gap in gaps] == ["unread-run"]
        send(content=xml(testSpin=None, testStop=None), params={"commit": "c1", "attempt": "3"})
        assert client.get(f"{base}/commits/c1/failures").json()["green"]


def test_a_class_is_told_from_its_methods(tmp_path):
    issues = [issue_json(1, "CartIT is flaky"), issue_json(2, "CartIT.testSum is flaky")]
    import_(tmp_path, json.dumps(issues).encode())
    scopes = {entry["test"]: entry["scope"] for entry in json_lines(run("flakes", "--json"))}
    assert scopes == {"CartIT": "class", "CartIT.testSum": "test"}
    assert "CartIT (the class: reports that name none of its tests)" in run("flakes").stdout


@pytest.mark.slow
def test_an_upload_names_each_file_that_gave_no_report(tmp_path):
    archive = zipped(**{"../reports/a.xml": xml(testSpin=None), "../reports/b.xml": "", "a.log": "INFO"})
    files = [("file", ("a.zip", archive)), ("file", ("c.xml", b"")), ("file", ("d.txt", b"words"))]
    with serving(tmp_path) as server:
        answer = server.client.post(f"/api/v1/repos/{NAME}/test-runs", files=files)
    assert (answer.status_code, answer.json().get("unreadable")) == (
        201,
        [
            "a.zip/../reports/b.xml: the report is empty",
            "c.xml: the report is empty",
            "d.txt: it holds no report in JUnit XML, TRX, NUnit or xUnit.net",
        ],
    )


@pytest.mark.parametrize(
    ("fields", "status", "flaky"),
    [
        ({"attempt": 2, "partial": "false"}, 201, True),
        ({}, 201, False),
        ({"attempt": 2, "partial": "true"}, 201, False),
        ({"attempt": 2, "run_id": "8"}, 201, False),
        ({"attempt": 2, "trigger": "pull_request"}, 201, False),
        ({"attempt": 2, "partial": "half"}, 422, False),
    ],
)
def test_an_upload_says_whether_it_is_a_retry(quick_box, fields, status, flaky):
    headers = {"Authorization": f"Bearer {quick_box.context.api_token()}"}
    client, route = (
        TestClient(create_app(quick_box.context), headers=headers),
        f"/api/v1/repos/{NAME}/test-runs",
    )
    client.post(route, params={"commit": "abc1234"}, content=xml(testSpin=TIMEOUT))
    answer = client.post(route, params={"commit": "abc1234", **fields}, content=xml(testSpin=None))
    assert (answer.status_code, TEST in register(quick_box)) == (status, flaky)
