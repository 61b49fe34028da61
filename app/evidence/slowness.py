"""Whether a text says that something got slower. Being slow, or slower than a rival, is not that."""

import re

from app.evidence import prose, timings
from app.text import clean

_MAX_CHARACTERS = 20_000
_MIN_RATIO = 1.1
_SENTENCE_END = re.compile(r"(?<=[.!?;])\s+|\n\s*\n|\n\s*[-*#] *|,? but ")
_SPEED = (
    r"(?:perf|performance|speed|throughput|latenc(?:y|ies)|fps|qps|benchmarks?|runtime|durations?"
    r"|(?:compil\w+|build|run\w*|start-?up|load\w*|execution|inference|training|response|test|sync|cycle)"
    r"[ -]times?)"
)
_MORE_TIME = r"(?:latenc(?:y|ies)|times?|durations?|runtime)"
_LESS_SPEED = r"(?:perf|performance|speed|throughput|fps|qps)"
_GAP = r"(?:[\s:,\]]+[^\s]{1,30}){0,3}?[\s:,\]]+"
# These say by themselves that it used to be better.
_WORSENED = re.compile(
    rf"(?i)\b(?:{_SPEED}{_GAP}regress(?:ions?|ed)|regress(?:ions?|ed){_GAP}(?:{_SPEED}|slow)"
    r"|(?:got|gotten|became|has become|have become|suddenly) (?:\S{1,20} ){0,3}?slow(?:er|est)?"
    r"|(?:now|recently) (?:\S{1,20} ){0,3}?slower(?! than| on| with)"
    r"|slower (?:now|than (?:before|it (?:was|used)|(?:\w+ ){0,2}(?:previous|earlier|older|old|last)\w*))"
    r"|used to (?:take|be (?:\w+ ){0,2}fast\w*|(?:run|finish|complete) in)|slowed down"
    r"|(?:slow[ -]?down|(?:perf|performance) (?:degradation|drop)) (?:in|with) "
    r"(?:v|version |release )?\d+\.\d[\d.]*(?![\d.]*\s*[%x×])"
    r"|now takes? (?:\w+ ){0,2}(?:longer|\d)"
    rf"|{_MORE_TIME} (?:\w+ ){{0,2}}(?:doubled|tripled|went up|gone up|jumped|increased (?:from|by))"
    rf"|{_LESS_SPEED} (?:\w+ ){{0,2}}(?:halved|dropped|degraded|fell|decreased))\b"
)
# These also describe a lasting state, so the sentence must name a change.
_WORSE = re.compile(
    r"(?i)\b(?:slow(?:er|ly|est|ness|s down|[ -]?downs?)?|longer to"
    r"|tak\w+ (?:\w+ ){0,3}(?:longer|as long|more time)"
    rf"|{_LESS_SPEED}{_GAP}(?:drop|degrad|decreas|loss|worse)\w*"
    rf"|(?:degrad|drop|decreas|worse)\w*{_GAP}{_LESS_SPEED}"
    rf"|{_MORE_TIME}{_GAP}(?:increas|higher)\w*|(?:increas|higher)\w*{_GAP}{_MORE_TIME})\b"
)
_VERSION = r"(?:v|version |release )?\d+\.\d+(?![\d.]*\s*(?:[%x×]|[mµun]?s\b|sec|min|times|[kmg]i?b))"
_THAN = r"(?:than|compared (?:to|with)|vs\.?|versus|between)"
_A_CHANGE = re.compile(
    r"(?i)\b(?:regress\w+|bisect\w*|(?:after|since|when|with) (?:\w+ ){0,2}"
    r"(?:upgrad|updat(?:ing|e) (?:to|from)|bump|migrat|switching (?:to|from))\w*"
    rf"|(?:after|since|introduced (?:in|by)|caused by) (?:\S{{1,30}} ){{0,6}}?"
    rf"(?:#\d+|https?://\S+/(?:pull|commit)/|(?=[a-f]*\d)[0-9a-f]{{7,40}}\b|{_VERSION}"
    r"|(?:commit|pr|patch|merge|change|release|yesterday|last \w+)\b)"
    rf"|{_THAN} (?:(?:in|on|with|the) ){{0,2}}{_VERSION}"
    # Two versions of one product, and not of two rivals.
    rf"|(?P<product>\w{{2,30}}) {_VERSION}.{{0,80}}? {_THAN} (?:\S{{1,20}} ){{0,3}}?(?P=product) {_VERSION}"
    rf"|from (?:\w+ )?{_VERSION}\S* to "
    r"|(?:latest|new|newer|recent) (?:version|release|nightl|master|main)\w*)"
)
_NOT_SO = re.compile(
    r"(?i)(?:\b(?:not?|never|without|(?:avoid|prevent|detect|catch|track|check|monitor)\w*|against"
    r"|any|if|whether|would|could|might|may|will|potential|future)|n't) (?:\S+ ){0,3}$"
)
_DENIED_WITHIN = re.compile(r"(?i)\b(?:not?|never|memory|to (?:catch|detect|prevent|avoid|track|find))\b|n't")
_A_SAFEGUARD = re.compile(r"(?i)(?<=regression) (?:test|suite|check|detect|track|monitor|model)")


def got_slower(title: str, body: str = "") -> bool:
    """Whether an issue's own words, or a before and after that it measures, show that."""
    body = clean(body[:_MAX_CHARACTERS])
    for sentence in (clean(title), *_SENTENCE_END.split(prose.split(body).prose)):
        sentence = " ".join(sentence.replace("`", "").replace("*", "").split())[:600]
        if _holds(_WORSENED, sentence) or (_holds(_WORSE, sentence) and _holds(_A_CHANGE, sentence)):
            return True
    return any(timing.ordered and (timing.ratio or 0) >= _MIN_RATIO for timing in timings.find(body))


def _holds(pattern: re.Pattern[str], sentence: str) -> bool:
    return any(
        not _NOT_SO.search(sentence[max(found.start() - 60, 0) : found.start()])
        and not _DENIED_WITHIN.search(found[0])
        and not _A_SAFEGUARD.match(sentence, found.end())
        for found in pattern.finditer(sentence)
    )
