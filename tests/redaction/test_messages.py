"""Our own errors and logs repeat no credential."""

import json
import logging
import socket
import subprocess
import sys
import threading

import pytest

from app import logs
from app.auth import credentials
from app.imports import polling, stored_uploads
from app.imports.list_import import import_list
from app.pipeline import intake
from tests import examples
from tests.digest import project
from tests.fake_github.driving import installed, reconcile
from tests.flakes.test_interfaces import zipped
from tests.harness import ROOT, Box, Clock, free_port, run
from tests.imports import fake_archive
from tests.redaction.examples import GITHUB, HEX, RANDOM, WORD


@pytest.mark.parametrize("command", ["list", "doctor"])
@pytest.mark.parametrize(
    ("url", "said"),
    [
        (f"postgresql://me@127.0.0.1:{{}}/shop?password={WORD}", "/shop?password=<redacted>"),
        (f"postgresql://me:a@{WORD}@127.0.0.1:{{}}/shop?hostaddr=127.0.0.1", "write @ as %40"),
    ],
)
def test_a_database_that_cannot_be_opened_is_named_without_its_password(command, url, said):
    result = run(command, env={"TRIAGEBOX_DATABASE_URL": url.format(free_port())})
    assert WORD not in result.output and said in result.output


def test_a_secret_given_in_place_of_its_file_is_not_printed():
    result = run("list", env={"TRIAGEBOX_GITHUB_TOKEN_FILE": GITHUB})
    assert "TRIAGEBOX_GITHUB_TOKEN_FILE: cannot read <redacted>: No such file" in result.stderr


def test_doctor_shows_addresses_without_their_passwords():
    address = f"127.0.0.1:{free_port()}"
    env = {"TRIAGEBOX_GITHUB_API_URL": f"http://me:{WORD}@{address}", "TRIAGEBOX_GITHUB_TOKEN": "example"}
    shown = run("doctor", env=env).stdout
    assert WORD not in shown and shown.count(address) == 2


def test_a_failed_deliverys_error(box, monkeypatch):
    def failing(*_):
        raise RuntimeError(f"refused {GITHUB}")

    monkeypatch.setattr(intake, "take", failing)
    box.deliver("issues", examples.payload("opened", issue=examples.issue_json(1)))
    assert box.tables_that_hold("RuntimeError: refused <redacted>") == {"deliveries"}


def test_what_github_answers(github, quick_hub):
    installed(github, quick_hub)
    github.fail("GET", "/issues", 422, times=9, message=f"see https://example.org/log?sig={WORD}")
    reconcile(quick_hub)
    assert quick_hub.tables_that_hold(WORD) == set()
    assert quick_hub.tables_that_hold("log?sig=<redacted>") == {"tasks"}


def test_what_a_mail_server_answers(office, quick_box):
    quick_box.take(*project.busy_week())
    project.configure(quick_box, people=[project.ANN])
    office.refusals = {project.ANN: f"550 5.1.1 the relay refused api_key={WORD}"}
    run("digest", "--week", project.WEEK, "--send", env={"TRIAGEBOX_DATABASE_URL": quick_box.url})
    assert quick_box.tables_that_hold("refused api_key=<redacted>") == {"digest_mails", "tasks"}
    assert quick_box.tables_that_hold(WORD) == set()


def test_a_mailbox_that_repeats_the_login():
    def serve():
        with listener.accept()[0] as peer, peer.makefile("rwb", buffering=0) as stream:
            stream.write(b"* OK\r\n")
            stream.write(b"* CAPABILITY IMAP4rev1\r\n%s OK done\r\n" % stream.readline().split()[0])
            stream.write(b"? " + stream.readline())

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=serve, daemon=True).start()
        with Box(None, imap_url=f"imap://me:{WORD}@127.0.0.1:{listener.getsockname()[1]}") as box:
            polling.poll_now(box.context)
            assert box.tables_that_hold(WORD) == set()
            assert box.tables_that_hold("LOGIN") == {"mail_sources"}


def test_an_uploads_problems(quick_box):
    with quick_box.store.write() as connection:
        upload = stored_uploads.begin(connection, None, "reports.zip", "operator", quick_box.context.now())
        stored_uploads.add_part(connection, upload, 0, zipped(**{f"{GITHUB}.xml": "<testsuite>"}))
        stored_uploads.release(connection, upload, "example-digest")
    quick_box.work()
    assert quick_box.tables_that_hold(RANDOM) == set()
    assert quick_box.tables_that_hold("<redacted>") == {"uploads"}


def test_an_archives_password_is_not_kept_with_its_months(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with fake_archive.running() as archive:
        archive.add("2021-01-05")
        with Box(None, Clock(), archive_url=archive.url.replace("//", f"//me:{WORD}@")) as box:
            done = [import_list(box.context, fake_archive.LIST, ["2021-01"]).already_done for _ in range(2)]
            assert (done, box.tables_that_hold(WORD)) == ([0, 1], set())


def test_the_log_has_no_secret_that_the_store_holds():
    with Box(None, log_format="json") as box:
        formatter = logs.Formatter(box.context.settings)
        credentials.save(box.context, credentials.AppCredentials("1", "example key", HEX))
        record = logging.makeLogRecord({"msg": f"sent {box.context.api_token()} and {HEX}"})
        assert json.loads(formatter.format(record))["message"] == "sent <redacted> and <redacted>"


def test_any_command_redacts_its_warnings_and_the_error_that_ends_it(monkeypatch):
    monkeypatch.setenv("TRIAGEBOX_WEBHOOK_SECRET", "letmein")
    monkeypatch.setenv("EXAMPLE", f"letmein and {GITHUB}")
    script = (
        "import logging, os; from app.cli import main; from app.threads import queries\n"
        "def broken(*_):\n"
        "    logging.getLogger('app').warning('sent %s', os.environ['EXAMPLE'])\n"
        "    raise RuntimeError(os.environ['EXAMPLE'])\n"
        "queries.every = broken; main.main()"
    )
    ended = subprocess.run([sys.executable, "-c", script, "list"], cwd=ROOT, capture_output=True, text=True)
    lines = ended.stderr.splitlines()
    assert (ended.returncode, lines[1]) == (1, "Traceback (most recent call last):")
    assert (lines[0], lines[-1]) == (
        "sent <redacted> and <redacted>",
        "RuntimeError: <redacted> and <redacted>",
    )
