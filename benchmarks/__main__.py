"""Run every benchmark, each in a process of its own. Nothing else should run on the machine meanwhile.

Usage: python -m benchmarks [DATA]

It takes about twenty minutes and 3 GB of disk, and needs npm for Probot.
"""

import subprocess
import sys
from tempfile import TemporaryDirectory

data = sys.argv[1] if sys.argv[1:] else "../shared/data"
with TemporaryDirectory() as store:
    for name, *arguments in [
        ["start"],
        ["intake", data],
        ["importing", data, "100000", store],
        ["pages", store],
        ["beside", data],
        ["new_issue", data],
        ["long_thread", data],
        ["analyze", data],
        ["labels", data],
        ["duplicates", data],
        ["register"],
        ["scan"],
        ["site", data],
    ]:
        subprocess.run([sys.executable, "-m", f"benchmarks.{name}", *arguments], check=True)
        print(flush=True)
