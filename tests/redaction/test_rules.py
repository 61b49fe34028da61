"""What is taken for a credential, and what is not."""

import gzip
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.evidence import names
from app.redaction import MARK, redact, redact_name, redact_url
from tests.redaction.examples import BASIC, GITHUB, ORDINARY, PLACES, RANDOM, TOKENS, WORD
from tests.shared_data import DATA, needs_data


@pytest.mark.parametrize("place", PLACES)
def test_any_value_goes_where_its_place_gives_it_away(place):
    [redacted] = {redact(place.format(secret)) for secret in (WORD, "letmein", "12345678901", "TOP-SECRET-7")}
    assert MARK in redacted
    assert redact(redacted) == redacted


@pytest.mark.parametrize(
    ("text", "redacted"),
    [
        ("Server=db;Pwd=a;b&c)d!;Uid=me", "Server=db;Pwd=<redacted>;Uid=me"),
        ('{"password": "two \\"long\\" words", "n": 1}', '{"password": "<redacted>", "n": 1}'),
        ("password:<hunter2> token=TOPSECRET", "password:<redacted> token=<redacted>"),
        ("(password=abc), then", "(password=<redacted>), then"),
        (f"sent Basic {BASIC} twice", "sent Basic <redacted> twice"),
        (f"a\n-----BEGIN EC {'PRIVATE'} KEY-----\nabc\n-----END EC PRIVATE KEY-----\nb", "a\n<redacted>\nb"),
        (f"assert '{RANDOM}' == ''", "assert '<redacted>' == ''"),
        (f"assert '{GITHUB[:12]}...{GITHUB[-10:]}' == ''", "assert '<redacted>' == ''"),
        (f"\ud800 é😀 {TOKENS[-1]} end", "\ud800 é😀 <redacted> end"),
    ],
)
def test_all_of_a_value_goes_and_no_more(text, redacted):
    assert redact(text) == redacted


@pytest.mark.parametrize("token", TOKENS, ids=lambda token: token[:6])
@pytest.mark.parametrize("lead", ["", "refused '", " " * 4990], ids=["first", "quoted", "late"])
def test_a_token_goes_whole_wherever_it_stands(token, lead):
    assert redact(f"{lead}{token},") == f"{lead}{MARK},"
    assert len(redact_name(f"{token} ends")) == len("redacted_123456 ends")


@pytest.mark.parametrize(
    "place",
    [
        *("STRIPE_KEY={}", "PASSWORD_PROD={}", "GH_PAT={}", "secretValue={}", "passwords=['{}']"),
        *("assert token == '{}'", '{{"tokenForCi": "{}"}}', "https://ci/7?token_id={}"),
    ],
)
def test_a_value_that_looks_secret_goes_wherever_in_its_name_the_key_stands(place):
    assert redact(place.format(WORD)) == place.format(MARK)
    assert WORD not in redact_url(f"https://ci/7?passwordProd={WORD}")


@pytest.mark.parametrize("text", ORDINARY)
def test_ordinary_text_stays(text):
    assert (redact(text), redact_name(text)) == (text, text)


@pytest.mark.parametrize(
    "name",
    [
        "checks the password: minimum length",
        "hashes the password 'abc123'",
        "test_lex[token=plus]",
        f"decodes {RANDOM}",
    ],
)
def test_a_name_that_is_a_sentence_stays(name):
    assert redact_name(name) == name


@pytest.mark.parametrize(
    ("url", "redacted"),
    [
        ("https://ci/7?token=a", "https://ci/7"),
        ("https://ci/7?private_token=a&tab=log#L3", "https://ci/7?tab=log#L3"),
        ("https://ci/7?a=1&sig=a%2B&b=%2F", "https://ci/7?a=1&b=%2F"),
        ("https://ci/7?%74oken=a;b#L3", "https://ci/7#L3"),
        ("https://ci/7?X-Amz-Date=1&X-Amz-Signature=ab", "https://ci/7"),
        ("https://ci/7?key=abc&code=200", "https://ci/7?code=200"),
        (f"https://ci/7?t={RANDOM}&buildId={RANDOM}", f"https://ci/7?buildId={RANDOM}"),
        ("https://ci/#access_token=a&job=7", "https://ci/#job=7"),
        ("https://ci/#/job/7?token=a", "https://ci/#/job/7"),
        ("https://ci/7;jsessionid=AB?a=1", "https://ci/7?a=1"),
        ("https://ci/?next=%2F7%253Ftoken%253Dabc&a", "https://ci/?a"),
        ("https://ci/?from=https%3A%2F%2Fme%3Aabc%40ci", "https://ci/"),
        ("https://me:a/b?c@d@ci/7", "https://ci/7"),
        ("https://abc@ci/7", "https://ci/7"),
        (f"https://ci/{GITHUB}/7", "https://ci/redacted/7"),
        ("https://ci:8080/@a/feature%2Fb?author=me@ci&bypass=1&key=SHOP-4", None),
        ("https://[::1]:8080/7?a=@", None),
    ],
)
def test_an_address_loses_only_its_credentials(url, redacted):
    assert redact_url(url) == (redacted or url)


@given(st.lists(st.sampled_from([*"=:'\"\\ []()%@/-.\n", "password", "token", "://", "%3D", WORD, GITHUB])))
def test_a_stored_name_is_read_back_as_it_is(pieces):
    name = names.parse("test_a" + "".join(pieces))
    assert RANDOM not in name.text
    assert names.parse(name.text) == name


@needs_data
def test_no_real_tests_name_changes():
    with gzip.open(DATA / "failures" / "pulsar.jsonl.gz") as rows:
        real = {json.loads(row)["test"] for row in rows}
    assert len(real) > 1000
    assert [name for name in real if redact_name(name) != name] == []
