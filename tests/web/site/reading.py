"""Write a site as the command does, and read it as a browser would."""

import io
import json
import posixpath
from urllib.parse import unquote, urlsplit

from selectolax.lexbor import LexborHTMLParser

from app.events import Repo
from app.flakes import ci_results
from app.flakes.rules.runs import Run
from app.sources.reports import read_report
from tests.examples import NAME, at, opened
from tests.harness import run

PUBLIC = Repo(NAME, github_id=1, private=False)
HOME = f"repos/{NAME}"
TEST = "tests/test_sync.py::test_resume"
LOG = f"```\nFAILED {TEST} - TimeoutError: the peer never answered\n```"


def flaky(number, minute=0, title="Flaky test: test_resume fails intermittently", body=LOG, **fields):
    return opened(number, minute, title, body, **{"repo": PUBLIC, "source": "api", **fields})


def record(box, cases, minute=0):
    report = read_report(io.BytesIO(f'<testsuite name="run-{minute}">{cases}</testsuite>'.encode()))
    run = Run(f"{minute:07d}a", "main", "unit", at=at(minute))
    ci_results.record_run(box.context, ci_results.repository_named(box.context, NAME), [report], run)


def write(box, folder, *options, status=0):
    result = run("site", folder, *options, env={"TRIAGEBOX_DATABASE_URL": box.url})
    assert result.exit_code == status, result.stderr
    return result


def files(folder):
    """Every file's text, by its path."""
    return {p.relative_to(folder).as_posix(): p.read_text() for p in folder.rglob("*") if p.is_file()}


def pages(folder):
    return {name: LexborHTMLParser(text) for name, text in files(folder).items() if name.endswith(".html")}


def holding(folder, text):
    return sorted(name for name, content in files(folder).items() if text.lower() in content.lower())


def index(folder, home=HOME):
    return json.loads((folder / home / "search-index.js").read_text().partition("=")[2].strip("; \n"))


def faults(folder):
    """Links, anchors and assets that lead nowhere, and files to which nothing leads."""
    every, parsed = files(folder), pages(folder)
    ids = {name: {node.id for node in page.css("[id]")} for name, page in parsed.items()}
    links = [
        (name, node.tag, node.attributes.get("href") or node.attributes.get("src") or "")
        for name, page in parsed.items()
        for node in page.css("[href], [src]")
    ]
    found, reached = [], {"index.html", "triagebox-site.json"}
    for name in (name for name in every if name.endswith("/search-index.js")):
        links += [(name, "result", entry["file"]) for entry in index(folder, posixpath.dirname(name))]
    for name, tag, address in links:
        url = urlsplit(address) if ":" not in address else None
        if tag == "a" and address.lower().startswith(("https://", "http://", "mailto:")):
            continue
        path = url and posixpath.normpath(posixpath.join(posixpath.dirname(name), unquote(url.path)))
        target = path if url is None or url.path else name
        if (
            not address
            or target not in every
            or url.query
            or (url.fragment and url.fragment not in ids[target])
        ):
            found.append((name, address))
        reached |= {target} if target != name and tag != "result" else set()
    return found + sorted(every.keys() - reached)
