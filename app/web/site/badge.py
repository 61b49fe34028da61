"""The mainline's health as an image for a README."""

from app.health import wording
from app.health.shapes import Health, Kind
from app.text import counted
from app.times import Time
from app.views.wording import day_of
from app.web.dashboard.templating import environment

_RED, _AMBER, _GREEN, _GREY = "#b92631", "#8a5300", "#156f3d", "#5e616e"
_KINDS: tuple[Kind, ...] = ("broken", "failing_jobs", "flaky", "build_failures", "slowdowns", "missing_fixes")


def verdict(health: Health) -> tuple[str, str]:
    """The two gravest counts, and a colour. It is green only where no source has a gap."""
    counts = health["counts"]
    if found := [counted(counts[kind], *wording.NOUNS[kind]) for kind in _KINDS if counts[kind]]:
        return ", ".join(found[:2]), _RED if counts["broken"] or counts["failing_jobs"] else _AMBER
    return ("no known problem", _GREEN) if health["verdict"] == "none-known" else ("too little data", _GREY)


def svg(health: Health, end_of_record: Time | None) -> str:
    """It bears the day of the newest data, since it is shown away from the site and may be old."""
    label = f"health, data to {day_of(min(end_of_record, health['as_of']))}" if end_of_record else "health"
    words, colour = verdict(health)
    return environment.get_template("site/badge.svg").render(label=label, words=words, colour=colour)
