"""The commands and links in the docs."""

import os
import re
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from facetstream.streams.broker import free_port

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def commands(page):
    return "".join(re.findall(r"```sh\n(.*?)```", (ROOT / page).read_text(), re.DOTALL))


def run(script, folder):
    for name in "examples", "scripts":
        (folder / name).symlink_to(ROOT / name)
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    with (
        (folder / "output").open("w") as output,
        subprocess.Popen(
            ["bash", "-ec", script],
            cwd=folder,
            env=environment,
            stdout=output,
            stderr=output,
            start_new_session=True,
        ) as shell,
    ):
        try:
            shell.wait(480)
        finally:
            with suppress(ProcessLookupError):
                os.killpg(shell.pid, signal.SIGKILL)
    printed = (folder / "output").read_text()
    assert shell.returncode == 0 and "Traceback" not in printed, printed
    return printed


def test_the_readmes_commands(tmp_path):
    script = commands("README.md")
    assert "scripts/run test" in script
    printed = run(script.replace("scripts/run test", "true"), tmp_path)
    assert all(part in printed for part in ("Worth deploying", "Buys", "category: ", "facetstream train"))


def test_the_tutorials_commands(tmp_path):
    script = commands("docs/tutorial.md").replace("9092", str(free_port())).replace("8080", str(free_port()))
    printed = run(script, tmp_path)
    assert all(part in printed for part in ("Worth deploying", "Published", "Serving partitions"))
    assert all(part in printed for part in ("Overall, by conversion", "Page product", "holds model"))
    assert (tmp_path / "shop" / "recs.jsonl").read_text().count('"explanation"') > 1000


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target in re.findall(r"\]\(([^):#]+)[)#]", page.read_text()):
        assert (page.parent / target).exists()
