"""The operator's token is printed only to a person, and is always the one that the store has."""

import pytest

from tests.examples import NAME, opened
from tests.harness import Box, run, serving


@pytest.mark.slow
@pytest.mark.parametrize("on_terminal", [True, False], ids=["terminal", "log"])
def test_serve_prints_the_token_only_to_a_terminal(tmp_path, on_terminal):
    with (
        (tmp_path / "errors.log").open("w") as errors,
        serving(tmp_path, "--no-worker", api_token="", on_terminal=on_terminal, stderr=errors) as server,
    ):
        token = run("token").stdout.strip()
        assert server.client.get("/", params={"token": token}).status_code == 303
    logged = (tmp_path / "errors.log").read_text()
    assert (token in server.link, token in logged) == (on_terminal, False)
    assert ("`triagebox token`" in logged) == (not on_terminal)


@pytest.mark.slow
def test_after_a_restore_under_a_running_server_only_the_restored_token_works(new_database, tmp_path):
    with Box(f"sqlite:///{tmp_path}/old.db") as old:
        old.take(opened(1))
        restored = old.context.api_token()
    assert run("export", tmp_path / "export", env={"TRIAGEBOX_DATABASE_URL": old.url}).exit_code == 0
    url = new_database()
    target = {"TRIAGEBOX_DATABASE_URL": url}

    with serving(tmp_path, "--no-worker", api_token="", database_url=url) as server:

        def status(token):
            headers = {"Authorization": f"Bearer {token}"}
            return server.client.get(f"/api/v1/repos/{NAME}/issues/1", headers=headers).status_code

        replaced = run("token", env=target).stdout.strip()
        del server.client.headers["Authorization"]
        server.client.get("/", params={"token": replaced})
        assert (status(replaced), server.client.get("/api/v1/repos").status_code) == (404, 200)
        assert run("import", tmp_path / "export", env=target).exit_code == 0
        assert (status(replaced), server.client.get("/api/v1/repos").status_code) == (401, 401)
        assert status(restored) == 200
