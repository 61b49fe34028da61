"""Under a base address with a path, nothing leads outside it. New pages and forms are found by crawling."""

import re
from collections import Counter, deque
from pathlib import Path
from urllib.parse import parse_qsl, urljoin, urlsplit

import httpx
import pytest
from selectolax.lexbor import LexborHTMLParser

from app import demo, web
from app.demo.script import REPO
from tests.harness import TOKEN, free_port, serving
from tests.proxy import Proxy

PREFIX = "/tools/triage"
UNLINKED = ["/docs", "/sign-in", "/sign-out", "/missing", "/static/missing", "/unsubscribe/x", "/digests/x"]
UNLINKED += ["", "/repos/", "/deliveries", f"/repos/{REPO}/threads?q=%231", f"/repos/{REPO}/threads?page=0"]


def kind_of(url):
    """What the addresses of one route with the same fields have in common."""
    parts = urlsplit(url)
    return re.sub(r"\d+", "N", parts.path), *sorted(dict(parse_qsl(parts.query)))


def addresses(answer):
    """Every address in an answer: any attribute that looks like a path counts."""
    found = [answer.headers["location"]] if answer.is_redirect else []
    if answer.headers.get("content-type", "").startswith("text/html"):
        for node in LexborHTMLParser(answer.text).css("*"):
            found += [
                value
                for name, value in node.attributes.items()
                if value and (name in ("href", "src", "action") or re.match(r"/\w", value))
            ]
    return [urljoin(str(answer.url), each).partition("#")[0] for each in found]


def forms(answer):
    for form in LexborHTMLParser(answer.text).css("form[method=post]"):
        fields = {each.attributes["name"]: each.attributes.get("value") for each in form.css("input[name]")}
        yield urljoin(str(answer.url), form.attributes.get("action")), fields


@pytest.mark.slow
def test_no_page_form_or_redirect_leads_outside_the_path(quick_box, tmp_path):
    demo.load(quick_box.context, tmp_path)
    port, seen, to_send = free_port(), Counter(), {}
    with (
        Proxy(port, PREFIX, strips=True) as proxy,
        serving(tmp_path, "--no-worker", "--port", port, database_url=quick_box.url, base_url=proxy.url),
        httpx.Client(trust_env=False, timeout=60) as browser,
    ):
        waiting = deque([f"{proxy.url}/?token={TOKEN}", *(proxy.url + path for path in UNLINKED)])

        def look_at(answer):
            assert answer.status_code < 500, answer.url
            own = [url for url in addresses(answer) if urlsplit(url).hostname == "127.0.0.1"]
            assert [url for url in own if not f"{url}/".startswith(f"{proxy.url}/")] == [], answer.url
            assert PREFIX * 2 not in " ".join(own), answer.url
            return own

        while waiting:
            url = waiting.popleft()
            seen[kind_of(url)] += 1
            if seen[kind_of(url)] == 1:
                waiting += look_at(answer := browser.get(url))
                assert answer.is_success or "/static/" not in url or "missing" in url
                to_send |= {(kind_of(to), *sorted(fields)): (to, fields) for to, fields in forms(answer)}
        for to, fields in sorted(to_send.values(), key=lambda form: form[0].endswith("/sign-out")):
            look_at(browser.post(to, data=fields))
        assert len(seen) > 40 and len(to_send) > 10 and not browser.cookies and proxy.strays == []


def test_no_script_or_stylesheet_names_a_path():
    for file in (Path(web.__file__).with_name("static")).glob("*.*s"):
        assert not re.findall(r"""(?<!endsWith\()(?:["'`]|url\()/[a-z].*""", file.read_text()), file.name
