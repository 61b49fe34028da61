"""One stateful GitHub on loopback, for driving the real client.

    from tests.fake_github.fixtures import github, hub  # noqa: F401

    def test_something(github, hub):          # `hub` is a Box that has the App's credentials
        repo = github.add_repository()
        github.install(repo)
        issue = github.open_issue(repo, "Flaky test_resize")
        hub.work()
        assert github.writes == []

`people.py` and `triage.py` have what people do, `server.py` the switches and faults, `hooks.py` the webhooks,
and `gate.py` the checks of every request. Any module in `routes/` is loaded by itself; see `routing.route`.
"""

from tests.fake_github.server import FakeGitHub

__all__ = ["FakeGitHub"]
