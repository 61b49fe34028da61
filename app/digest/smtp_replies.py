"""Whose fault it is that an SMTP server refused a mail.

No one sign settles it. Servers hold back their refusal of a sender or a login until RCPT, some find a dead
address only after DATA, and enhanced codes (RFC 3463) are optional and often misused: Yandex says
"5.7.1 No such user", and Postfix "5.1.0 Sender address rejected: User unknown".
"""

import re
from typing import Literal, TypeAlias

Stage: TypeAlias = Literal["MAIL", "RCPT", "DATA"]
Fault: TypeAlias = Literal["passing", "address", "login", "sender", "message", "server"]
"""`passing` mends itself, `address` never does, and the others are for the operator to mend."""

_LONGEST = 2000
_ENHANCED = re.compile(r"(?:^|#)[45]\.(\d{1,3}\.\d{1,3})(?![.\d])")
# An address or a link can hold any word, as relay@example.org does.
_NOT_WORDS = re.compile(r"[@/]")

_CODES: dict[Fault, tuple[str, ...]] = {
    "address": ("1.1", "1.2", "1.3", "1.4", "1.6", "1.10", "2.1", "7.17", "7.18"),
    "sender": ("1.7", "1.8", "7.23", "7.26", "7.27", "7.60"),
    "login": ("7.8", "7.9", "7.11", "7.13", "7.14", "7.57"),
    "message": ("2.3", "3.4"),
    "passing": ("2.2", "3.1", "4.5", "5.3"),
}
_FAULT_OF_CODE = {code: fault for fault, codes in _CODES.items() for code in codes}

_SENDER = re.compile(
    r"\bsender(?: address| verif| domain| identity| rejected| not| is not| denied| unknown)|"
    r"(?:of|bad|invalid|unknown) sender|"
    r"\bfrom address|\bmail from\b|\bsend ?as|\b(?:spf|dkim|dmarc)\b|not verified"
)
_LOGIN = re.compile(r"authenticat|\bauth\b|\blog ?in\b|\byour account|starttls|\btls\b|credential|password")
_PASSING = re.compile(r"quota|\bfull\b|\brate\b|too many|limit exceeded|try (?:again )?later")
_CLIENT = re.compile(
    r"\b(?:helo|ehlo|client host|ip|reverse dns|outgoing|outbound)\b|(?:for|from) sending|sending account"
)
_DEAD = re.compile(
    r"\b(?:no such|unknown|invalid|bad|non-?existent|unroute?able) (?:\w+ )?"
    r"(?:user|recipient|mailbox|account|address)|"
    r"\b(?:user|recipient|mailbox|account|address) (?:\w+:? ){0,5}?"
    r"(?:unknown|not found|not exist|doesn't exist|disabled|inactive|discontinued|no longer)|"
    r"\bno mailbox|user doesn't have an? "
)
_MESSAGE = re.compile(r"\bheader|message (?:size|too)")
_RELAYING = re.compile(r"\brelay|rcpthosts")
_POLICY = re.compile(
    r"spam|block|black ?list|banned|\brbl\b|dnsbl|policy|prohibit|reputation|denied|"
    r"not (?:allowed|permitted) to|(?:not |un)authori[sz]ed|(?:message|content) (?:rejected|refused)"
)


def fault_of(stage: Stage, code: int, reply: str) -> Fault:
    """Judge a refusal. The address is blamed only where nothing points at us."""
    if code < 500:
        return "passing"
    enhanced = found[1] if (found := _ENHANCED.search(reply[:_LONGEST])) else ""
    words = " ".join(word for word in reply[:_LONGEST].lower().split() if not _NOT_WORDS.search(word))
    coded = _FAULT_OF_CODE.get(enhanced)
    if code in (530, 534, 535, 538) or coded == "login":
        return "login"
    if stage == "MAIL":
        return "login" if _LOGIN.search(words) else "message" if code == 552 else "sender"
    if coded == "sender" or _SENDER.search(words):
        return "sender"
    if _LOGIN.search(words):
        return "login"
    if _PASSING.search(words) and enhanced != "1.1":
        return "passing"
    if _CLIENT.search(words) and enhanced != "1.1":
        return "server"
    if enhanced.startswith("6.") or _MESSAGE.search(words):
        return "message"
    if _DEAD.search(words):
        return "address"
    if _RELAYING.search(words):
        return "login"
    if coded or stage == "DATA":
        return coded or "message"
    # This is how Exchange Online says that an address is not in its directory.
    if enhanced == "4.1" and "recipient address rejected" in words:
        return "address"
    if _POLICY.search(words) or enhanced.startswith(("3.", "7.")):
        return "server"
    return "address" if code in (501, 550, 551, 553, 556) else "passing" if code == 552 else "server"
