"""`triagebox site` on Bitcoin's threads, beside turning each into a file with markdown-it alone.

Usage: python -m benchmarks.site DATA
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from app.evaluation.report import Table
from benchmarks import processes

BASELINE = """
import gzip, json, pathlib, sys
from markdown_it import MarkdownIt
parser, folder = MarkdownIt(), pathlib.Path(sys.argv[2])
folder.mkdir()
for thread in map(json.loads, gzip.open(sys.argv[1])):
    texts = [thread, *thread.get("comment_data", ()), *thread.get("comment_regular_data", ())]
    html = "".join(parser.render(text.get("body") or "") for text in texts)
    (folder / f"{thread['number']}.html").write_text(html)
"""


def main(data: Path) -> None:
    threads = data / "conversations-2021" / "bitcoin__bitcoin.jsonl.gz"
    with TemporaryDirectory() as name:
        store, plain, site = (Path(name, part) for part in ("store", "plain", "site"))
        processes.cost([*processes.TRIAGEBOX, "import", threads], store)
        baseline = processes.cost([sys.executable, "-c", BASELINE, threads, plain], store)
        costs = [("markdown-it, every thread", plain, baseline)]
        for work in ("Site", "Site again"):
            command = [*processes.TRIAGEBOX, "site", str(site), "--include-private"]
            costs.append((work, site, processes.cost(command, store)))
        rows: list[list[str | int]] = [
            [
                work,
                f"{len(list(folder.rglob('*.html'))):,}",
                f"{cost.seconds:.1f}",
                f"{cost.seconds / baseline.seconds:.1f}",
                cost.megabytes,
            ]
            for work, folder, cost in costs
        ]
    print(Table("Site", ["Work", "Pages", "Seconds", "Times the baseline", "Peak MB"], rows).markdown())


if __name__ == "__main__":
    main(Path(sys.argv[1]))
