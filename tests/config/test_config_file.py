import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.config import Ignore, RepoConfig, config_changes, config_file
from app.config.config_file import BadConfig

FILE = """\
mode: live
writes:
  pull_labels: yes
labels:
  flaky-test: {name: "kind/flake ❄", apply: 0.9}
ignore:
  # authors: [example-robot]
"""


def parse(content):
    return config_changes.changed(RepoConfig(), config_file.named(content))


@pytest.mark.parametrize(
    "content",
    [FILE.encode(), FILE.encode("utf-8-sig"), FILE.encode("utf-16"), FILE.replace("\n", "\r\n").encode()],
)
def test_ordinary_variations_read_alike(content):
    config = parse(content)
    assert config.allows("pull_labels")
    assert config.labels["flaky-test"].name == "kind/flake ❄"
    assert parse(config_file.dump(config).encode()) == config


@pytest.mark.parametrize("content", [b"", b"# nothing yet\n", b"---\n"])
def test_an_empty_file_is_the_defaults(content):
    assert parse(content) == RepoConfig()
    assert not parse(content).allows("issue_labels")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"mode: on", "mode: Input should be 'shadow' or 'live'"),
        (b"writes:\n  ci_coments: false", "writes.ci_coments: no such setting (is it `ci_comments`?)"),
        (b"mode: shadow\nmode: live", "line 2: `mode` is given twice"),
        (b"mode: live\n\twrites: {}", "line 2: "),
        (b"- live", "must hold keys and values"),
        (b"labels:\n  flaky: {name: x}", "labels: is `flaky` meant to be `flaky-test`?"),
        (b"labels:\n  perfomance: {apply: 0.9}", "meant to be `performance`?"),
        (b"labels: {Wallet: {}, wallet: {}}", "`Wallet` and `wallet` are one label"),
        (b"labels: {performance: {precision: 0.9}}", "performance is built in"),
        (b"labels: {Wallet: {precision: 90}}", "labels.Wallet.precision: "),
        (b"labels: {2.10: {}}", "labels: a name is read as 2.1, and not as text: put it in quotes"),
        (b"labels: {performance: {name: ci}, flaky-test: {also: [CI]}}", "cannot mean both"),
        (b"labels: {Wallet: {}, GUI: {also: [wallet]}}", "cannot mean both"),
        (b"digest: {timezone: new york}", "Did you mean America/New_York?"),
        (b"labels: [Wallet]", "labels: must hold keys and values, such as `Wallet: {}`"),
        (b"labels: {'': {}}", "must be one line of 1 to 100 characters"),
        (b"labels:\n  flaky-test: flake", "labels.flaky-test: must hold keys and values"),
        (b"ignore: {authors: someone}", "ignore.authors: must be a list"),
        (b"digest: {people: [nobody]}", "digest.people.0: is not a mail address"),
        (b"a: &a [1]\nb: [*a, *a]", "line 2: aliases"),
        (b"mode: !!python/name:os.getcwd ''", "could not determine a constructor"),
        (b"mode: 2024-13-01", "a value cannot be read"),
        (b"mode: !!bool maybe", "a value cannot be read"),
        (b"[" * 5000, "nested too deeply"),
        (b"mode: \xff\xfe\xfd", "not UTF-8"),
        (b"#" * 40_000, "over the limit of 32 KB"),
    ],
    ids=lambda value: repr(value[:20]),
)
def test_a_bad_file_is_refused_with_its_cause(content, message):
    with pytest.raises(BadConfig) as refusal:
        parse(content)
    assert message in str(refusal.value)


@given(st.lists(st.sampled_from([*"[]{}:,-?!&*|'\n ", "mode", "labels", "!!int ", "1", "<<", "~"])))
def test_any_text_is_read_or_refused(pieces):
    try:
        assert isinstance(parse("".join(pieces).encode()), RepoConfig)
    except BadConfig as refusal:
        assert str(refusal)


def test_ignoring_disregards_case_and_the_bot_suffix():
    ignore = Ignore(authors=("@Example-Robot",), labels=("No Triage",))
    assert ignore.covers("example-robot[bot]", [])
    assert ignore.covers(None, ["no triage"])
    assert not ignore.covers("example-reporter", ["bug"])


@pytest.mark.parametrize("label", ["Wallet", "v1.2.name", "RPC/REST: a, b", "🔑 <b>", "Performance", "none"])
def test_any_name_asks_for_an_own_label(label):
    for value in ("", "{}", "{precision: 0.8}"):
        config = parse(f"labels:\n  ' {label}': {value}\n  performance:\n".encode())
        assert list(config.own_labels) == [label]
        assert parse(config_file.dump(config).encode()) == config
        assert (
            config_changes.united(RepoConfig(), config)
            == config_changes.united(config, RepoConfig())
            == config
        )


def test_a_file_respells_or_drops_an_own_label_of_the_settings():
    saved = parse(b"labels: {wallet: {precision: 0.8}, Docs: {}, GUI: {}}")
    config = config_changes.overlaid(saved, config_file.named(b"labels: {Wallet: {}, docs: {learn: false}}"))
    assert config == parse(b"labels: {Wallet: {precision: 0.8}, GUI: {}}")
