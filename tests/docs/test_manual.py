"""The manual builds, is short, has the reference of today's code, and names only what exists."""

import re
import runpy
import shlex
import subprocess
import sys

import pytest
from markdown.extensions.toc import slugify
from typer.main import get_command

from app.cli.main import cli
from app.config import config_file
from app.settings import PREFIX, Settings
from tests.harness import ROOT

MANUAL = sorted((ROOT / "docs").glob("*.md"))
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", ROOT / "training/README.md", *MANUAL]
COMMANDS = get_command(cli).commands
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


def test_it_builds_in_strict_mode(tmp_path):
    command = [sys.executable, "-m", "mkdocs", "build", "--strict", "--site-dir", tmp_path]
    built = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert built.returncode == 0, built.stderr


def test_the_reference_is_that_of_the_code():
    """If this fails, run `make docs`."""
    made = runpy.run_path(ROOT / "docs/reference/generate.py")["pages"]()
    assert {page.name: page.read_text() for page in (ROOT / "docs/reference").glob("*.md")} == made
    assert set(re.findall(r"^### (\S+)", made["commands.md"], re.M)) == set(COMMANDS)
    documented = re.findall(rf"^\| `{PREFIX}(\w+)`", made["settings.md"], re.M)
    assert documented == [name.upper() for name in Settings.model_fields]


def test_it_can_be_read_in_an_hour():
    assert sum(len(page.read_text().split()) for page in MANUAL) <= 14_000


def test_only_contributors_are_told_of_the_folder_of_real_data():
    assert [page.name for page in MANUAL if "../shared" in page.read_text()] == ["extending.md"]


@each_page
def test_links_lead_to_a_file_and_a_heading(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        file = page.parent / target if target else page
        assert file.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", file.read_text(), re.M)
            assert anchor in {slugify(heading, "-") for heading in headings}, target


@each_page
def test_commands_flags_and_settings_exist(page):
    text = page.read_text()
    for line in re.findall(r"(?:^|`|\$ |\| )triagebox ([a-z][^`\n#]*)", text, re.M):
        name, *words = shlex.split(line)
        flags = {flag for each in COMMANDS[name].params for flag in (*each.opts, *each.secondary_opts)}
        assert {word for word in words if word.startswith("--")} <= flags, line
    named = {name.lower().removesuffix("_file") for name in re.findall(rf"{PREFIX}(\w+)", text)}
    assert named <= Settings.model_fields.keys()


def test_examples_of_a_configuration_are_valid():
    blocks = [block for page in MANUAL for block in re.findall(r"```yaml\n(.*?)```", page.read_text(), re.S)]
    examples = [block for block in blocks if block.startswith(("mode:", "digest:"))]
    assert len(examples) >= 2
    assert all(config_file.named(example.encode()) for example in examples)


def test_the_readme_links_every_page():
    assert [page.name for page in MANUAL if f"docs/{page.name}" not in PAGES[0].read_text()] == []
