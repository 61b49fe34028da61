"""Run a workflow's steps, and those of `action.yml`, as a runner would: each `run` is a process of bash.

GitHub's own actions are played here. The install is not repeated: `python -m venv` makes a folder
whose `triagebox` is this checkout on the fake's clock. `.ci/check-wheel` runs the real install.
"""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import yaml

from tests.harness import ROOT
from tests.run.actions import Actions

ACTION = yaml.safe_load((ROOT / "action.yml").read_text())

_PYTHON = """#!/bin/sh
set -e
test "$1 $2" = "-m venv"
mkdir -p "$3/bin"
cp "$(dirname "$0")/triagebox" "$3/bin/"
printf '#!/bin/sh\\ntest "$1" = install\\n' > "$3/bin/pip"
chmod +x "$3/bin/pip"
"""
_TRIAGEBOX = f"""#!{sys.executable}
import os, sys
from datetime import datetime, timedelta
sys.path.insert(0, {str(ROOT)!r})
from app import times
moment = [datetime.fromisoformat(os.environ["FAKE_NOW"])]
times.now = lambda: moment[0]
from app.run import work
work.sleep = lambda seconds: moment.append(moment.pop() + timedelta(seconds=seconds))
from app.cli.main import main
main()
"""


def evaluate(expression, contexts):
    """As much of GitHub's expressions as these files use. An unknown name is an error."""
    python = expression.replace("&&", " and ").replace("||", " or ").replace("always()", "True")
    named = re.sub(
        r"(?<![\w'])(?:github|inputs|runner|steps)(?:\.[\w-]+)+", lambda m: repr(contexts[m[0]]), python
    )
    return eval(named, {"__builtins__": {}})


def filled(text, contexts):
    return re.sub(r"\$\{\{(.+?)\}\}", lambda found: str(evaluate(found[1].strip(), contexts)), str(text))


class Runner(Actions):
    def job(self, temp, env, arguments):
        self.workspace, tools = temp / "workspace", temp / "tools"
        self.workspace.mkdir()
        tools.mkdir()
        for name, text in (("python3", _PYTHON), ("triagebox", _TRIAGEBOX)):
            (tools / name).write_text(text)
            (tools / name).chmod(0o755)
        contexts = {
            f"github.{name[7:].lower()}": value for name, value in env.items() if name.startswith("GITHUB_")
        }
        contexts |= {"github.token": self.token, "runner.temp": str(temp)}
        contexts |= {"github.api_url": self.github.api_url, "github.server_url": self.github.url}
        env = env | {
            "PATH": f"{tools}:{os.environ['PATH']}",
            "HOME": str(temp),
            "GITHUB_ACTION_PATH": str(ROOT),
            "GITHUB_WORKSPACE": str(self.workspace),
            "FAKE_NOW": self.github.now(),
            "TRIAGEBOX_EMBEDDINGS": "off",
        }
        # A workflow without the Action names an Enterprise Server in the same way.
        if "uses" not in (steps := self.workflow["jobs"]["triage"]["steps"])[0]:
            env |= {
                "TRIAGEBOX_GITHUB_API_URL": self.github.api_url,
                "TRIAGEBOX_GITHUB_WEB_URL": self.github.url,
            }
        self._log, self._tools = [], tools
        code = self._steps(steps, contexts, env)
        self.github.clock.advance(minutes=1)
        return code, None, "".join(self._log)

    def _steps(self, steps, contexts, env):
        code = 0
        for step in steps:
            condition = step.get("if", "True")
            outcome = "skipped"
            if (not code or "always()" in condition) and evaluate(condition, contexts):
                own = self._step(step, contexts, env)
                code, outcome = code or own, "failure" if own else "success"
            contexts[f"steps.{step.get('id')}.outcome"] = outcome
        return code

    def _step(self, step, contexts, env):
        given = {name: filled(value, contexts) for name, value in step.get("with", {}).items()}
        match step.get("uses", "").partition("@")[0]:
            case "":
                env = env | {name: filled(value, contexts) for name, value in step.get("env", {}).items()}
                where = filled(step.get("working-directory", self.workspace), contexts)
                command = [
                    "bash",
                    "--noprofile",
                    "--norc",
                    "-eo",
                    "pipefail",
                    "-c",
                    filled(step["run"], contexts),
                ]
                ended = subprocess.run(command, cwd=where, env=env, capture_output=True, text=True)
                self._log += [ended.stdout, ended.stderr]
                return ended.returncode
            case "OWNER/triagebox":
                inputs = {name: filled(each["default"], contexts) for name, each in ACTION["inputs"].items()}
                assert given.keys() <= inputs.keys()
                inner = contexts | {f"inputs.{name}": value for name, value in (inputs | given).items()}
                return self._steps(ACTION["runs"]["steps"], inner, env)
            case "actions/setup-python":
                contexts[f"steps.{step['id']}.outputs.python-path"] = str(self._tools / "python3")
            case "actions/cache/restore":
                assert given["key"].startswith(given["restore-keys"])
                self.restore(self.workspace / given["path"])
            case "actions/cache/save":
                assert contexts["github.event_name"] not in ("issues", "issue_comment"), "GitHub refuses that"
                saved = self.folder / given["key"]
                self.caches.append(Path(shutil.copytree(self.workspace / given["path"], saved)))
            case other:
                assert other == "actions/upload-pages-artifact"
                self.uploaded = self.workspace / given["path"]
        return 0
