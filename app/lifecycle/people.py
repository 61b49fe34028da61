"""Tell bots from people."""

import re
from functools import lru_cache

# Many bots are ordinary accounts, without GitHub's `[bot]` suffix.
_BOT = re.compile(
    r"(?:\[bot\]|(?<!tal)(?<!ab)(?<!cha)(?<!ca)bot|[-_](?:ci|jenkins|automation|commenter|yetus|highfive))$"
    r"|[-_]teamcity$|(?:kibana|elastic|elasticsearch)machine$|^(?:hadoopqa|hudson)$"
    r"|^(?:bors|homu|asfgit|asf-ci|copilot|coveralls|codecov(?:-io)?|claassistant|sparkqa|amplabjenkins"
    r"|apache-hbase|github-actions|dependabot|rust-timer|rust-log-analyzer)$",
    re.I,
)


@lru_cache(maxsize=10_000)
def is_bot(login: str | None) -> bool:
    """Whether `login` is that of a bot."""
    return bool(login and _BOT.search(login))


def same_person(one: str | None, other: str | None) -> bool:
    """Whether two logins are known to be one account. Some sources drop the `[bot]` suffix."""
    return bool(one and other and account(one) == account(other))


def account(login: str | None) -> str:
    """`login` in the form in which sources agree."""
    return (login or "").lower().removesuffix("[bot]")
