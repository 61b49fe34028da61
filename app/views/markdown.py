"""Strangers' Markdown, or Jira's markup, as HTML that runs nothing and loads nothing.

A few bare tags that people use on GitHub are kept. Any other HTML is shown as the text that it is, since
`Vec<T>` is far more common than markup. nh3 then checks and balances the result.
"""

import re
from collections.abc import Sequence
from functools import cache
from html import escape, unescape
from typing import Any

import nh3
from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup

from app.views.wiki_markup import Renderer

MAX_CHARACTERS = 65_536
"""GitHub's own limit. A longer text is a pasted log, and is shown as one."""
MAX_SHOWN = 500_000
FOLD_FROM_LINES = 16

_BARE_TAGS = {"b", "blockquote", "br", "code", "del", "details", "em", "i", "kbd", "p", "pre", "strong"}
_BARE_TAGS |= {"sub", "summary", "sup"}
_TAGS = _BARE_TAGS | {
    "a",
    "h3",
    "hr",
    "li",
    "mark",
    "ol",
    "s",
    "table",
    "tbody",
    "td",
    "th",
    "thead",
    "tr",
    "ul",
}
_HTML = re.compile(r"<!--.*?(?:-->|\Z)|<(/?)([A-Za-z][A-Za-z0-9]{0,20})((?:[\s/][^<>]{0,2000})?)>", re.S)
_ADDRESS = re.compile(r"""\b(?:src|href)=["']?(https?://[^\s"'<>]+)""")
_LINKABLE = re.compile(r"https?://[^\s<>\"]*[^\s<>\".,;:!?)\]'|]|(?<![\w&/])#(\d{1,9})\b")


def render(text: str, *, threads_url: str = "", marked: Sequence[str] = (), jira: bool = False) -> Markup:
    """`text` as HTML. `#12` links to `threads_url`/12, and the `marked` phrases are highlighted."""
    if len(text) > MAX_CHARACTERS:
        html = _code_block(text[:MAX_SHOWN] + ("\n[cut short]" if len(text) > MAX_SHOWN else ""))
    else:
        environment = {"threads_url": threads_url, "marked": marked, "links_open": 0}
        wiki = Renderer(
            lambda words: _linked(words, environment),
            _code_block,
            lambda file: _not_loaded(file, "", environment),
        )
        html = wiki.render(text) if jira else _parser().render(text, environment)
    return Markup(_cleaner().clean(html))


def highlight(text: str, phrases: Sequence[str]) -> Markup:
    """Plain `text`, with each of `phrases` in a `mark`."""
    wanted = sorted({phrase.rstrip("…") for phrase in phrases} - {""}, key=len, reverse=True)
    if not wanted:
        return Markup(escape(text))
    pieces = re.split(f"({'|'.join(map(re.escape, wanted))})", text, flags=re.I)
    return Markup("".join(f"<mark>{escape(p)}</mark>" if i % 2 else escape(p) for i, p in enumerate(pieces)))


@cache
def _cleaner() -> nh3.Cleaner:
    return nh3.Cleaner(
        tags=_TAGS,
        attributes={"a": {"href"}, "ol": {"start"}, "*": set()},
        url_schemes={"http", "https", "mailto"},
        link_rel="nofollow noopener noreferrer",
        # What scrolls sideways must be reachable by keyboard.
        set_tag_attribute_values={"pre": {"tabindex": "0"}, "table": {"tabindex": "0"}},
    )


@cache
def _parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"breaks": True}).enable(["table", "strikethrough"])
    rules = {
        "text": lambda token, env: _linked(token.content, env),
        "code_inline": _code_inline,
        "fence": lambda token, _: _code_block(token.content),
        "code_block": lambda token, _: _code_block(token.content),
        "image": lambda token, env: _not_loaded(str(token.attrs["src"]), token.content, env),
        "html_inline": _html,
        "html_block": _html,
        "link_open": _link_open,
        "link_close": _link_close,
        # A comment's headings must not outrank the page's own.
        "heading_open": lambda *_: "<h3>",
        "heading_close": lambda *_: "</h3>",
    }
    for name, rule in rules.items():
        parser.add_render_rule(name, lambda _, tokens, i, __, env, rule=rule: rule(tokens[i], env))
    return parser


def _linked(text: str, env: dict[str, Any]) -> str:
    html, done = [], 0
    for found in () if env["links_open"] else _LINKABLE.finditer(text):
        if found[1] and not env["threads_url"]:
            continue
        address = f"{env['threads_url']}/{found[1]}" if found[1] else found[0]
        html += [str(highlight(text[done : found.start()], env["marked"])), _link(address, found[0])]
        done = found.end()
    return "".join([*html, highlight(text[done:], env["marked"])])


def _link(address: str, words: str) -> str:
    return f'<a href="{escape(address)}">{escape(words)}</a>'


def _link_open(token: Token, env: dict[str, Any]) -> str:
    address = str(token.attrs["href"])
    env["links_open"] += 1
    # A relative address means a page of GitHub's, and here it would lead to one of ours.
    is_absolute = address.lower().startswith(("http://", "https://", "mailto:"))
    return f'<a href="{escape(address)}">' if is_absolute else "<a>"


def _link_close(_: Token, env: dict[str, Any]) -> str:
    env["links_open"] -= 1
    return "</a>"


def _code_inline(token: Token, env: dict[str, Any]) -> str:
    return f"<code>{highlight(token.content, env['marked'])}</code>"


def _code_block(code: str) -> str:
    code = code.strip("\n")
    block, lines = f"<pre><code>{escape(code)}</code></pre>", code.count("\n") + 1
    if lines < FOLD_FROM_LINES and len(code) < 4000:
        return block
    first = " ".join(code.lstrip().partition("\n")[0][:160].split())
    size = f"{lines:,} lines" if lines > 1 else "A long line"
    return f"<details><summary>{size} <code>{escape(first)}</code></summary>{block}</details>"


def _not_loaded(address: str, description: str, env: dict[str, Any]) -> str:
    words = f"[image: {description}]" if description else "[image]"
    is_linkable = not env["links_open"] and address.lower().startswith(("http://", "https://"))
    return _link(address, words) if is_linkable else escape(words)


def _html(token: Token, env: dict[str, Any]) -> str:
    text, html, done = token.content, [], 0
    for found in _HTML.finditer(text):
        html += [escape(unescape(text[done : found.start()])), _tag(found, env)]
        done = found.end()
    return "".join([*html, escape(unescape(text[done:]))])


def _tag(found: re.Match[str], env: dict[str, Any]) -> str:
    if found[2] is None:
        return ""
    name, attributes = found[2].lower(), found[3].strip(" /")
    if name in _BARE_TAGS and attributes in ("", "open"):
        return f"<{found[1]}{name}>"
    if name == "img" and (address := _ADDRESS.search(attributes)):
        return _not_loaded(unescape(address[1]), "", env)
    return escape(found[0])
