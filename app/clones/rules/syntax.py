"""Take comments and long strings out of source text, so that nothing in them is read as a declaration."""

import re
import zlib
from dataclasses import dataclass
from functools import cached_property

# Each starts with a literal, which keeps the search quick. None looks far ahead and then fails.
_DOUBLE, _SINGLE = r'"(?:[^"\\\n]++|\\.)*+"?', r"'(?:[^'\\\n]++|\\.)*+'?"
_CHARACTER = r"'(?:\\.[^'\n]{0,8}|[^'\\])'"
_TRIPLE = r'"""(?:[^"\\]++|\\[^"]|\\"(?!""(?!"))|\\|"(?!""))*+"*+'
_TRIPLE_SINGLE = _TRIPLE.replace('"', "'")
_HEREDOC = r"""<<[<~-]?['"]?(?P<tag>[A-Z_]{2,30})\b[^\n]*+(?:\n(?![ \t]*+(?P=tag)\b)[^\n]*+)*+\s*+\w*+"""
_SLASHES, _HASH = (r"//[^\n]*+", r"/\*.*?(?:\*/|\Z)"), r"#[^\n]*+"
_JS_REGEX = r"/(?:(?<=[(,=:\[!]/)|(?<=[,=:&|?n] /)|(?<=  /))(?:[^/\\\n]|\\.){1,200}+/"
_LONG_LINE = re.compile(r"\n( *+)([^\n]{2000,}+)")


@dataclass(frozen=True)
class Syntax:
    """How a language writes comments and strings."""

    comment_starts: tuple[str, ...]
    tokens: tuple[str, ...]
    """A pattern for each kind of comment and string. Of two that start alike, the longer comes first."""
    tag: str = ""
    """A word that has a meaning even in a comment."""

    @cached_property
    def _any(self) -> re.Pattern[str]:
        return re.compile("|".join(self.tokens), re.S)

    def code(self, text: str) -> str:
        """`text` after a line break, without comments, and with a checksum for each string of many lines."""
        code = "\n" + self._any.sub(self._replace, text.replace("\t", "    "))
        return _LONG_LINE.sub(lambda line: f"\n{line[1]}{_checksum(line[2])}", code)

    def _replace(self, match: re.Match[str]) -> str:
        if (token := match[0]).startswith(self.comment_starts):
            return self.tag if self.tag and self.tag in token.split() else ""
        return _checksum(token) if "\n" in token else token


def _checksum(text: str) -> str:
    return f"_{zlib.crc32(text.encode())}"


def _like_c(*strings: str, tag: str = "") -> Syntax:
    return Syntax(("//", "/*"), (*_SLASHES, *strings), tag)


C = _like_c(r'"(?<=R")(?P<tag>\w{0,16})\(.*?(?:\)(?P=tag)"|\Z)', _DOUBLE, _CHARACTER)
DART = GROOVY = _like_c(_TRIPLE, _TRIPLE_SINGLE, _DOUBLE, _SINGLE)
DOTNET = _like_c(_TRIPLE, r'@\$?"(?:[^"]++|"")*+"?', _DOUBLE, _CHARACTER)
GO = _like_c(r"`[^`]*+`?", _DOUBLE, _CHARACTER)
JAVA = _like_c(_TRIPLE, r"`[^`\n]*+`?", _DOUBLE, _CHARACTER)
JAVASCRIPT = _like_c(r"`(?:[^`\\]++|\\.)*+`?", _DOUBLE, _SINGLE, _JS_REGEX)
PHP = _like_c(_HEREDOC, _DOUBLE, _SINGLE, tag="@test")
RUST = _like_c(r'r(?<![^\Wb]r)(?P<tag>#*+)".*?(?:"(?P=tag)|\Z)', r'"(?:[^"\\]++|\\.)*+"?', _CHARACTER)
JULIA = Syntax(("#",), (r"#=.*?(?:=#|\Z)", _HASH, _TRIPLE, _DOUBLE, _CHARACTER))
LISP = Syntax((";",), (r";[^\n]*+", r'"(?:[^"\\]++|\\.)*+"?', r"\\."))
LUA = Syntax(
    ("--",),
    (
        r"--\[(?P<note>=*+)\[.*?(?:\](?P=note)\]|\Z)",
        r"--[^\n]*+",
        r"\[(?P<tag>=*+)\[.*?(?:\](?P=tag)\]|\Z)",
        _DOUBLE,
        _SINGLE,
    ),
)
PYTHON = Syntax(("#",), (_HASH, _TRIPLE, _TRIPLE_SINGLE, _DOUBLE, _SINGLE))
RUBY = SHELL = Syntax(("#",), (_HASH, _HEREDOC, _DOUBLE, _SINGLE))
