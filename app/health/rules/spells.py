"""A flaky test's spells of trouble: each from a first failure to the fix that was meant to end it."""

from collections.abc import Iterator
from dataclasses import dataclass

from app.flakes.rules.records import TestRecord
from app.flakes.rules.status import Standing, failed_at
from app.times import Time


@dataclass(frozen=True, slots=True)
class Spell:
    began: Time | None
    fixed_at: Time | None = None
    held: bool | None = None
    """None while that is unsure."""


def of(record: TestRecord, standing: Standing) -> Iterator[Spell]:
    """Several fixes with no failure between them are one, at the time of the last."""
    opened = [issue.opened_at for issue in record.issues[:1] if issue.opened_at]
    seen = sorted([*failed_at(record), *opened])
    is_undated = not all(each.mention.at for each in record.sightings)
    fixes = [fix for fix in standing.fixes if fix.at]
    began = None if is_undated or not seen else seen[0]
    for fix, following in zip(fixes, [*fixes[1:], None], strict=False):
        again = next((at for at in seen if fix.precedes(at)), None)
        if following and (again is None or following.precedes(again)):
            continue
        has_failed = bool(following or standing.revert) or standing.status in ("returned", "broken")
        held = standing.status == "fixed" and not following
        yield Spell(
            began if began and not fix.precedes(began) else None, fix.at, held if held or has_failed else None
        )
        if held or again is None:
            return
        began = again
    yield Spell(began)
