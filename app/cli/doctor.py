"""`triagebox doctor`."""

from dataclasses import asdict

import typer

from app.cli import session
from app.cli.output import JsonFlag, print_json, printable


def doctor(json: JsonFlag = False) -> None:
    """Check the database, GitHub, the models and mail, and say how to mend each. Exits 1 on a problem."""
    from app.operations.doctor import checkup

    findings = []
    for finding in checkup.run(session.load_settings()):
        findings.append(finding)
        if not json:
            print(printable(f"{finding.status:<8} {finding.check:<16} {finding.detail}"), flush=True)
            if finding.mend:
                print(printable(f"{'':<25} {finding.mend}"))
    is_well = all(finding.status != "problem" for finding in findings)
    if json:
        print_json({"ok": is_well, "checks": [asdict(finding) for finding in findings]})
    if not is_well:
        raise typer.Exit(1)
