"""Take credentials out of CI output, names, addresses and messages.

A credential is known by its vendor's prefix, even when it was cut, or by its key, its place or its look.
Each rule takes linear time. The patterns of source scanners such as detect-secrets don't fit here: they
match inside ordinary test names, and miss the unquoted values that CI prints.
"""

import base64
import hashlib
import re
import string
from collections.abc import Callable, Iterable, Iterator
from typing import TypeAlias
from urllib.parse import unquote

MARK = "<redacted>"

_Span: TypeAlias = tuple[int, int]

_JUDGED = 100
"""A value is judged by this many characters, so that a text made of keys is not read once for each."""
_MAX_ENCODINGS = 3

# Prefixes that also start ordinary words, so a long run with a digit in it must follow.
_PREFIXED = re.compile(
    r"(?<![\w-])(?:gl(?:dt|ft|rt|cbt|imt|ptt|oas|soat|agent)-|gl(?:sa|c)_|GR1348941|ATATT|ATBB|CCIPAT_|bk[a-z]{2}_"
    r"|sq[apu]_|AKCp|cmVmdGtu|pypi-AgE|rubygems_|hf_|sk-|[rs]k_(?:live|test)_|whsec_|SG\.|hv[bsr]\.|GOCSPX-|xapp-"
    r"|do[opr]_v1_|dapi|pul-|PMAK-|sntry[su]_|shp(?:at|ca|pa|ss)_|lin_api_|AGE-SECRET-KEY-)"
    r"(?=[\w.-]{0,40}?(?=[A-Za-z]{0,19}\d)[A-Za-z\d]{20})(?:\.?[\w=-])++"
)
# The secret is the last group that took part.
_SHAPES = [
    re.compile(pattern)
    for pattern in (
        r"(-----BEGIN [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----(?s:.*?)(?:-----END [A-Z ]{1,50}-----|\Z))",
        r"((?:gh[pousr]_|github_pat_|tbu_)(?:[A-Za-z0-9]{20}|\d{1,12}_eyJ)(?:\.{0,3}[\w-])*+)",
        r"\b((?:gh[pousr]_|(?:github|dckr)_pat_|tbu_|npm_(?=[^\W_]{8})|glpat-|xox[abeprs]-|ya29\.|AIza|sk-proj-"
        r"|sk_live_)(?=[a-z]{0,20}[A-Z\d])(?:\.{0,3}[\w-]){3,}+)",
        r"\b((?:AKIA|ASIA(?=[A-Z]{0,15}\d))[A-Z\d]{8,}+|eyJ[\w-]{8,}+(?:\.[\w-]++)*+)",
        # Addresses that let anyone post.
        r"(?:hooks\.slack\.com/(?:services|workflows|triggers)|discord(?:app)?\.com/api/webhooks"
        r"|office(?:365)?\.com/webhook(?:b2)?|hooks\.zapier\.com/hooks/catch)/([\w@/-]++)",
        # A user and password: in a URL, where the password may be unescaped, and in connection strings.
        r"://(?!user:password@|[^\s/:@]*+:(?:\d++[/?#]|\*++@)|\[)([^\s/:]*+:(?:(?!://)[^\s\"<>])+)@",
        r"://([\w-]{16,}+)@",
        r"(?<![\w.-])[\w.-]++:([^\s:]{1,200})@(?:tcp|unix)\(|:(?:thin|oci):\w++/([^\s@]{1,200}+)@",
        r"(?i:(?:create user|alter user|grant) .{1,200}? identified (?:with \w++ )?by) ['\"]([^'\"\n]++)",
        r"IDENTIFIED (?:WITH \w++ )?BY ['\"]([^'\"\n]++)",
        r"auth=\(['\"][^'\"\n]*+['\"], ?['\"]([^'\"\n]++)",
        r"(?i:cookie)['\"]?(?:: ?|=)[\['\"]{0,2}([\w.-]++=[^\s;'\"]*+(?:; ?[\w.-]++=[^\s;'\"]*+)*+)",
        r"(?i:authorization)['\"]?(?:: ?|=)[\['\"]{0,2}(?:Digest|OAuth|AWS4-[\w-]++) (\w++=.++)",
        # Short flags mean a password only to some programs. Python prints a command as a list.
        r"(?:curl|wget)\b.{0,200}?[ '\"](?:-u|--(?:proxy-)?user)['\",= ]{0,5}+[^\s:]{0,100}+:([^\s'\"]++)",
        r"(?:mysql|mariadb)\w{0,8}\b.{0,200}?[ '\"]-p['\"]?([^\s'\"]++)",
        r"(?:(?:(?:docker|podman|helm|az|oc|cf)\b[\w'\", ]{1,20}login|sshpass|mongo(?:sh)?)"
        r"\b.{0,200}?[ '\"]-p|redis-cli\b.{0,200}?[ '\"]-a)['\",= ]{1,5}+([^\s'\"]++)",
    )
]
# Searched in lower case. Most texts have no cue, and need none of the slower patterns.
_SHAPE_CUE = re.compile(
    r"-----|gh[pousr]_|_pat_|tbu_|npm_|glpat-|xox|ya29|aiza|sk[-_]|akia|asia|eyj|hook|@|identified"
    r"|auth=|authorization|cookie| -|['\"]-"
)

_PASSWORD = (
    r"pass(?:word|wd|phrase|code)\d?|pwd"
    r"|(?:db|pg|sql|user|admin|root|smtp|mail|ftp|ssh|proxy|redis|store|key)[_.-]?(?:pass|pw)"
)
_SECRET = (
    r"secret(?:[_-]?key[_-]?base|[_-]?id)?|jsessionid|phpsessid|sonar\.login|_auth|sharedaccesssignature"
    r"|(?:api|access|secret|private|signing|encryption|account|license|master|app|auth|deploy|subscription)"
    r"[ _.-]?key(?:[_-]?id)?"
    r"|(?:access|refresh|auth|api|id|bearer|session|security|private|secret|upload|repo|job|bot|csrf|xsrf"
    r"|github|gh|gitlab|npm|vault|slack)[_.-]?token"
)
# Parsers have tokens too, and tests pass.
_AMBIGUOUS = r"token|credentials?|authorization|(?<![a-z])(?:auth|(?!(?-i:\bPASS:))pass|pw|jwt)"
_KEYS = rf"(?P<password>{_PASSWORD})|(?P<secret>{_SECRET})|{_AMBIGUOUS}"
_KEY_CUE = re.compile(r"pass|pw|secret|sess|login|auth|signature|key|token|credential|jwt|bearer|basic|pat\b")
_SEPARATOR_CUE = re.compile(r"[\s=>,]|(?<!:):(?!:)")
_QUOTE = r"(?:\\{0,3}['\"`]|&quot;)"
_KEY = re.compile(
    rf"(?:{_KEYS})(?:(?P<assigned>=(?![=>\s])|>(?=[^<\s][^<\n]{{0,200}}</)"
    rf"|{_QUOTE}\]? ?(?::|=>?(?!=)| ?value=) ?)"
    rf"|(?P<told>(?: provided)?[ \t]{{0,40}}(?::(?!:)|=>|=(?!=))[ \t]{{0,40}})"
    rf"|(?P<listed>{_QUOTE}, ?)|[ \t]++(?:is |was )?)"
    rf"(?P<scheme>\[?{_QUOTE}?(?:basic|bearer|token|negotiate|ntlm|apikey) )?|(?P<bearer>\bbearer )",
    re.I,
)
_KEY_LETTERS = string.ascii_letters + string.digits + "_.-"
_BEFORE_LEXEME = ("expected ", "illegal ", "unknown ", "near ", "next ", "start of ")
_QUOTED = re.compile(rf"\[?[bu]?(?P<quote>{_QUOTE})(?P<value>(?:(?!(?P=quote))(?:\\.|.))*+)")
# Punctuation ends a value only where another pair, a space or more punctuation follows.
_BARE = re.compile(
    r"(?P<value>\{[^\s{}'\"]*+\}|(?:[^\s&;,.'\"`)\]}<\\]|[&;,](?![\w.-]{1,40}[=:]|[\s'\"]|\Z)|<(?!/)"
    r"|\\(?![nr'\"\\])|[.'\"`)\]}](?![\s&;,.:'\"`()\]}>]|\Z))++)"
)
_NO_VALUE = re.compile(
    r"\W*|\W*+(?i:redacted|hidden|masked|filtered|secure)(?:_[0-9a-f]{6})?\W*|<[A-Za-z_ -]+>?"
    r"|\$\{.*|\{\{.*|\$[A-Z_]+|%s|\{[a-z_]*\}|(?i:none|null|nil|undefined|true|false|yes|no)"
)
_CODE_OR_PATH = re.compile(
    r"[A-Za-z_][\w.:]*(?:\(.*|\[['\"].*|\[|<[A-Za-z]+>.*)|(?:self|this|args|config|settings|os|process)\..*"
    r"|(?:~|\.{0,2})(?:/[a-z_.][\w.-]*)+/?|[\w/.-]+\.[a-z]{1,4}:\d[\d:]*|0x[0-9a-f]+|--?[a-z][a-z-]*"
    r"|\\[ux].*|[a-z]+://.*|\(['\"].*"
)
# What follows a key when a message is about the credential and does not give it.
_EXPLANATION = re.compile(
    r"(?i:a|access|an|and|argument|auth\w*|bad|blank|can|cannot|can't|could|does|empty|error|expected|expired"
    r"|failed|field|flag|for|from|got|has|header|in|incorrect|input|invalid|is|may|mismatch|missing|must|needs"
    r"|not|of|option|optional|or|parameter|permission|please|realm=.*|required|requires|scheme|should|str"
    r"|string|the|this|to|tokens?|too|unable|unauthorized|unexpected|unknown|unset|value|was|when|with|wrong"
    r"|\w+(?:error|exception)|connection|context|denied|eof|forbidden|malformed|revoked|timed|timeout)[:!?]?"
)
# In `failed to get secret: busy`, the key ends a phrase, and the cause follows.
_ENDS_PHRASE = re.compile(
    r"\b(?:to|cannot|can't|not|error|while) (?:(?!with )\w+ ){1,3}$|(?:^|: )[a-z]{2,}ing (?:the )?$", re.I
)
# A name with a key anywhere in it, such as `PASSWORD_PROD` or `STRIPE_KEY`.
_NAMED_VALUE = re.compile(
    r"(?<![\w.-])([\w.-]{3,80}+)(?:['\"]: ?\[?['\"]| ?==? ?\[?['\"]?)(?![=:])([^\s'\"&;,)\]}]{8,}+)"
)
_KEY_WORD = re.compile(r"(?:pass(?:word|wd|phrase)|secret|token|credential)s?|pat|apikey", re.I)
_DESCRIBING = re.compile(
    r"file|path|dir|name|url|uri|endpoint|type|kind|length|count|version|policy|algorithm|at|expir\w+|time\w*",
    re.I,
)
_LEXEME = re.compile(r"[A-Z_]{1,8}|-?\d{1,8}|.{1,2}")
_GENERATED = re.compile(r"(?<![^\W_])(?=[^\W_]{12})[A-Za-z]*+\d++[A-Za-z]++\d|[0-9a-f]{8}-[0-9a-f]{4}-")
_MIXED = re.compile(r"(?=.*[^\W\d_])(?=.*(?:\d|[!@#$%^&*+]\w)).{6}|\d{9}")

_BASIC = re.compile(r"\bBasic ((?:[A-Za-z0-9+/]{4})++(?:[A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?)")
_PARAMETER = re.compile(r"(?<=[?&#;])([\w.%\[\]-]++)=([^\s&#'\"<>?;]*+)")
_SECRET_PARAMETER = re.compile(
    rf"(?:{_KEYS}|signature|hmac|(?<![a-z])(?:sig|sas|sid|otp|pat)|session_?id|^x-(?:amz|goog)-.*)\]?$", re.I
)
_VAGUE_PARAMETER = re.compile(r"(?:^|[_-])(?:key|code|session|ticket)$", re.I)
_PLAIN_PARAMETER = re.compile(r"\d{0,5}|[A-Z][A-Z\d]{1,9}(?:-[A-Z\d]{1,10})+")
_ENCODED = re.compile(r"(?<![\w.~+!*%-])[\w.~+!*-]*+%[0-9A-Fa-f]{2}[\w.~+!*%-]*+")
_WORD = re.compile(r"[\w$+/-]{20,}={0,2}", re.A)
_MANGLED_SYMBOL = re.compile(r"(?:^|_)Z(?:N\d|NK|NS|St|T[VIS])|^_?_Z\d")
_RUNS = [re.compile(r"[A-Za-z0-9]{20,}"), re.compile(r"[A-Za-z0-9+/_-]{24,}={0,2}")]
_SYLLABLE = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")
_CHECKSUM = re.compile(r"redacted_[0-9a-f]{6}")


def redact(text: str, mark: str = MARK) -> str:
    """Return `text` with `mark` for each credential, and for each long word of random letters."""
    return _replace(text, [*_find(text, in_prose=True), *_random_words(text)], lambda _: mark)


def redact_name(name: str) -> str:
    """Return the name of a test, job or branch with `redacted_` and a short checksum for each credential.

    The checksum keeps different names apart. Names are often sentences, so less is taken for a credential.
    """
    found = [span for span in _find(name, in_prose=False) if not _CHECKSUM.search(name, *span)]
    return _replace(name, found, _checksum) if found else name


def redact_url(url: str) -> str:
    """Return `url` without its user, password and secret parameters, and otherwise as it was."""
    url = re.sub(r"^(\w+://)(?:[^/?#:\[]*+:(?!\d*+(?:[/?#]|\Z))[^@]*+(?=@))?[^/?#]*@", r"\1", url)
    kept, opener = [], ""
    for part in re.split(r"(?=[&#]|[?;][\w.%\[\]-]++=)", url):
        if (pair := _PARAMETER.match(part, 1)) and _is_dropped(pair[1], part[pair.start(2) :]):
            opener = part[0] if part[0] in "?#" else opener
        else:
            kept.append(opener + part[1:] if opener and part[:1] in "&;" else part)
            opener = ""
    return "".join(_replace(part, _find(part, in_prose=False), lambda _: "redacted") for part in kept)


def _is_dropped(name: str, value: str) -> bool:
    is_random = not name.lower().endswith("id") and _is_random(unquote(value))
    return is_random or _is_secret_parameter(name, value) or any(_find(value, in_prose=False))


def _checksum(secret: str) -> str:
    return "redacted_" + hashlib.sha256(secret.encode(errors="replace")).hexdigest()[:6]


def _replace(text: str, spans: Iterable[_Span], mark: Callable[[str], str]) -> str:
    joined: list[_Span] = []
    for start, end in sorted(spans):
        if joined and start <= joined[-1][1]:
            joined[-1] = joined[-1][0], max(end, joined[-1][1])
        else:
            joined.append((start, end))
    parts, position = [], 0
    for start, end in joined:
        parts += [text[position:start], mark(text[start:end])]
        position = end
    return "".join(parts) + text[position:]


def _find(text: str, *, in_prose: bool, encodings: int = 0) -> Iterator[_Span]:
    for start, end in _candidates(text, in_prose):
        if not _NO_VALUE.fullmatch(text, start, end):
            yield start, end
    if "%" in text and encodings < _MAX_ENCODINGS:
        for word in _ENCODED.finditer(text):
            if any(_find(unquote(word[0]), in_prose=in_prose, encodings=encodings + 1)):
                yield word.span()


def _candidates(text: str, in_prose: bool) -> Iterator[_Span]:
    yield from (match.span() for match in _PREFIXED.finditer(text))
    lower = text.lower()
    if _SHAPE_CUE.search(lower):
        yield from (match.span(match.lastindex or 0) for shape in _SHAPES for match in shape.finditer(text))
    if _SEPARATOR_CUE.search(text) and _KEY_CUE.search(lower):
        yield from _values(text, in_prose)
        yield from (pair.span(2) for pair in _NAMED_VALUE.finditer(text) if _is_named_secret(*pair.groups()))
        for match in _BASIC.finditer(text):
            if re.fullmatch(rb"[ -9;-~]*:[ -~]+", base64.b64decode(match[1])):
                yield match.span(1)
    if "=" in text and "?" in text:
        for pair in _PARAMETER.finditer(text):
            if _is_secret_parameter(pair[1], pair[2]):
                yield pair.start(2), pair.start(2) + len(pair[2].rstrip(".,:)]}"))


def _is_secret_parameter(name: str, value: str) -> bool:
    name = unquote(name)[-_JUDGED:]
    return bool(
        _SECRET_PARAMETER.search(name)
        or _is_named_secret(name, value)
        or (_VAGUE_PARAMETER.search(name) and not _PLAIN_PARAMETER.fullmatch(value))
    )


def _is_named_secret(name: str, value: str) -> bool:
    words = _SYLLABLE.findall(name)
    has_key = any(map(_KEY_WORD.fullmatch, words)) or (name.isupper() and "KEY" in words[1:])
    value = value[:_JUDGED]
    return (
        has_key
        and not _DESCRIBING.fullmatch(words[-1])
        and bool(_MIXED.match(value))
        and not _CODE_OR_PATH.fullmatch(value)
    )


def _values(text: str, in_prose: bool) -> Iterator[_Span]:
    """The values of keys such as `password`, in any notation."""
    position = 0
    while key := _KEY.search(text, position):
        position, stop = key.end(), key.end() + _JUDGED
        value = _QUOTED.match(text, position, stop) or _BARE.match(text, position, stop)
        if value and _is_secret(key, value["value"], value.re is _QUOTED, in_prose):
            whole = value.re.match(text, position) or value
            position = whole.end()
            yield whole.span("value")
        elif key["scheme"]:
            position = key.start("scheme")


def _is_secret(key: re.Match[str], value: str, is_quoted: bool, in_prose: bool) -> bool:
    """The less that a key and its notation say, the more the value itself must look like a secret."""
    if _NO_VALUE.fullmatch(value):
        return False
    is_mixed = bool(_MIXED.match(value))
    is_assigned = key["assigned"] and not key["scheme"]
    if not is_quoted and not (is_assigned and is_mixed) and _CODE_OR_PATH.fullmatch(value):
        return False
    if not is_quoted and not is_assigned and _EXPLANATION.fullmatch(value):
        return False
    if _GENERATED.search(value) or _is_random(value):
        return True

    before = key.string[max(key.start() - 40, 0) : key.start()]
    start = before[len(before.rstrip(_KEY_LETTERS)) :]
    is_variable = start.endswith("_") and start.isupper()
    is_sure = bool(key["password"] or key["secret"] or key["scheme"] or key["bearer"] or is_variable)
    if not is_sure and before.lower().endswith(_BEFORE_LEXEME):
        return False
    if key["told"] and not (is_quoted or is_mixed or start) and _ENDS_PHRASE.search(before):
        return False
    if is_assigned:
        return is_sure or (not _LEXEME.fullmatch(value) and (in_prose or is_mixed or len(value) > 8))
    if key["told"] or key["assigned"] or key["bearer"]:
        return is_mixed or (is_sure and (is_quoted or in_prose))
    if start.startswith("-"):
        return is_mixed or in_prose
    if key["password"]:
        return in_prose and (is_mixed or (is_quoted and not key["listed"]))
    # A quoted word after "secret" is usually its name.
    return in_prose and is_mixed and not is_quoted and (is_sure or len(value) >= 12)


def _random_words(text: str) -> Iterator[_Span]:
    for word in _WORD.finditer(text):
        if not _MANGLED_SYMBOL.search(word[0]):
            runs = (run for pattern in _RUNS for run in pattern.finditer(text, *word.span()))
            yield from (run.span() for run in runs if _is_random(run[0]))


def _is_random(word: str) -> bool:
    """Whether upper case, lower case and digits take turns as they do in no identifier, hash or path."""
    if len(word) < 20 or "test" in word or "Test" in word:
        return False
    syllables = _SYLLABLE.findall(word)
    length = sum(map(len, syllables))
    rarer_case = min(sum(map(str.isupper, word)), sum(map(str.islower, word)))
    return rarer_case > 0.15 * length and length > 0.85 * len(word) and length < 2.9 * len(syllables)
