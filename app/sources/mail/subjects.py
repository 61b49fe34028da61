"""A thread's title from the subject of a GitBox mail. Everything else is taken from the body."""

import re

from app.sources.mail.message import Link

# A list server or a gateway may put its own tag first.
_TAGGED = re.compile(r"(?:(?!\[GitHub\]|#\d).){0,100}?\[(?:I|PR|GH)\] (.+)", re.IGNORECASE)
_MIRROR_BOT = re.compile(r"\[GitHub\] [\w.-]{1,100} (?:issue|pull request)(?: #[0-9]{1,18})?: (.+)")


def title(subject: str, link: Link) -> str | None:
    """The title in a subject of any era after the mirror bot's, or None if a custom one hides it."""
    numbered = f"#{link.number}: "
    if tagged := _TAGGED.match(subject):
        return _without_repository(tagged[1].removeprefix(numbered), link)
    before, found, after = subject.partition(numbered)
    if not found:
        return None
    return after if "[GitHub]" in before else _without_repository(after, link)


def mirror_bot_title(subject: str) -> tuple[str | None, bool]:
    """The title in a subject of the mirror bot, and whether the bot cut it."""
    match = _MIRROR_BOT.search(subject)
    if match is None:
        return None, False
    return match[1].removesuffix("...").rstrip(), match[1].endswith("...")


def _without_repository(text: str, link: Link) -> str:
    """A title may end in brackets of its own, so only the repository's name is taken off."""
    name = link.repo.partition("/")[2].removeprefix("incubator-")
    own = rf"(?:[\w.-]{{1,100}}/)?(?:incubator-)?{re.escape(name)}"
    # A gateway may put its own tag last.
    found = re.fullmatch(rf"(.+) (?:\[{own}\]|\({own}\))(?: \[[^\]]{{1,40}}\])?", text, re.IGNORECASE)
    return found[1] if found else text
