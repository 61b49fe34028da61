"""No request that schemathesis derives from the API's description crashes or hangs a real server."""

import json
import os
import subprocess
import sys
from random import Random
from urllib.parse import urlencode

import pytest

from tests.bot.project import TEST, flaky, report
from tests.examples import NAME, opened
from tests.harness import TOKEN, Box, serving
from tests.survival.damage import DIGITS, TIMES, WORDS, damaged_text
from tests.survival.specimens import JUNIT, SHA

EXAMPLES = os.environ.get("FUZZ_EXAMPLES", "10")
OWNER, REPO = NAME.split("/")
# Random names would never get past "no such repository".
CONFIG = f"""
[dictionaries]
numbers = {{ values = ["1"] }}
tests = {{ values = ["{TEST}"] }}
commits = {{ values = ["{SHA}"] }}
times = {{ values = ["0001-01-01", "2024-06-01", "9999-12-31T23:59:59Z"] }}
owners = {{ values = ["{OWNER}"] }}
repos = {{ values = ["{REPO}"] }}

[parameters]
"path.owner" = {{ dictionary = "owners", probability = 0.9 }}
"path.repo" = {{ dictionary = "repos", probability = 0.9 }}
"path.number" = {{ dictionary = "numbers", probability = 0.3 }}
"path.commit" = {{ dictionary = "commits", probability = 0.3 }}
"query.test" = {{ dictionary = "tests", probability = 0.5 }}
"query.as_of" = {{ dictionary = "times", probability = 0.7 }}
"""


@pytest.mark.slow
def test_no_request_crashes_the_server(new_database, tmp_path):
    url = new_database()
    with Box(url) as box:
        box.take(opened(1, 0, *flaky()))
    (tmp_path / "schemathesis.toml").write_text(CONFIG)
    with serving(tmp_path, "--no-worker", database_url=url) as server:
        for attempt, error in ((1, "timed out"), (2, None)):
            run = {"commit": SHA, "attempt": attempt}
            upload = server.client.post(
                f"/api/v1/repos/{NAME}/test-runs", params=run, content=report({TEST: error})
            )
            assert upload.status_code == 201
        options = {
            "checks": "not_a_server_error",
            "phases": "coverage,fuzzing",
            "seed": 1,
            "max-examples": EXAMPLES,
            "generation-database": "none",
            "request-timeout": 60,
            "max-redirects": 0,
            "header": f"Authorization: Bearer {TOKEN}",
            "report-har-path": "requests.har",
        }
        command = [
            sys.executable,
            "-m",
            "schemathesis.cli",
            "run",
            f"{server.url}/openapi.json",
            "--no-shrink",
        ]
        fuzzing = subprocess.run(
            command + [f"--{name}={value}" for name, value in options.items()],
            cwd=tmp_path,
            env={**os.environ, "NO_PROXY": "127.0.0.1"},
            capture_output=True,
            text=True,
            timeout=1800,
            check=False,
        )
        assert fuzzing.returncode == 0, fuzzing.stdout + fuzzing.stderr
        assert server.client.get("/readyz").is_success
    sent = json.loads((tmp_path / "requests.har").read_text())["log"]["entries"]
    assert sum(NAME in each["request"]["url"] and each["response"]["status"] == 200 for each in sent) > 10


@pytest.mark.slow
def test_no_upload_crashes_the_server(new_database, tmp_path):
    """The description leaves an upload's body and fields open, so schemathesis gets no report accepted."""
    random, statuses = Random(1), set()
    choices = {"commit": WORDS, "branch": WORDS, "job": WORDS, "attempt": DIGITS, "pull": DIGITS, "at": TIMES}
    with serving(tmp_path, "--no-worker", database_url=new_database()) as server:
        for _ in range(3 * int(EXAMPLES)):
            name = random.choice([*choices, "at"])
            query = urlencode({"commit": SHA, name: random.choice(choices[name])}, errors="surrogatepass")
            body = damaged_text(random, JUNIT).encode(errors="surrogatepass")
            answer = server.client.post(f"/api/v1/repos/{NAME}/test-runs?{query}", content=body)
            assert answer.status_code < 500, query
            statuses.add(answer.status_code)
        for path in ("flakes", f"commits/{SHA}/failures"):
            assert server.client.get(f"/api/v1/repos/{NAME}/{path}").status_code == 200
    assert statuses >= {201, 400, 422}
