"""Uploads of test reports: one report or an archive as the body, or several as a form."""

import shutil
import tempfile
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from fastapi import APIRouter, Depends, HTTPException, Request, Response
from pydantic import ConfigDict, with_config
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect

from app.bot import uploaded_runs
from app.context import Context
from app.flakes import ci_results
from app.flakes.rules.runs import BadRun, Run
from app.sources import uploads
from app.sources.causes import Causes
from app.sources.json_fields import repo_name
from app.sources.limits import no_temporary_copy
from app.sources.outcomes import Failed
from app.sources.reports import MAX_BYTES
from app.text import clean, shorten
from app.web.access import require_uploader
from app.web.refusals import limited, refusing

MAX_FILES = 5000
_SYNONYMS = {"sha": "commit", "pr": "pull", "pull_request": "pull", "build_url": "url", "run_id": "run"}
_FLAGS = {"true": True, "1": True, "false": False, "0": False}
_TOO_LARGE = f"an upload may have at most {MAX_BYTES >> 20} MB; zip the reports, or send them in parts"

router = APIRouter(prefix="/api/v1/repos/{owner}/{repo}", tags=["CI results"])


@with_config(ConfigDict(revalidate_instances="always"))
@dataclass(frozen=True)
class Upload(ci_results.Recorded):
    unreadable: list[str]


@router.post("/test-runs", status_code=201, dependencies=[Depends(require_uploader)])
async def upload_run(owner: str, repo: str, request: Request, response: Response) -> Upload:
    """Take in one run's test reports: a file, zip or tar as the body, or any number as `multipart/form-data`.

    They may be JUnit XML, TRX, NUnit or xUnit.net, in up to 5,000 files, and are of one attempt at one job.

    These optional fields describe it, in the query or the form: `commit`, a hash of at least 7 digits;
    `branch`; `job`; `attempt`, by default 1; `pull`, a number; `url`, the build's page; `at`, by default the
    reports' own time, or else now; `trigger`, such as `push`; `run`, the CI's id of the run whose attempts
    are counted; and `partial`, if it was cut short. A run that a pull request, a comment or another workflow
    triggered is never of the mainline.

    The answer is 201, or 200 for a repeat. `unreadable` names each damaged report; the others are kept.
    It is 400 if no readable report has a test, 413 over 200 MB, 422 for a bad field, and 507 if the server's
    temporary folder is full.
    """
    with refusing(ValueError, 404):
        name = repo_name(f"{owner}/{repo}")
    with ExitStack() as cleanup:
        try:
            folder = cleanup.enter_context(tempfile.TemporaryDirectory())
            fields, files = await _receive(limited(request, MAX_BYTES, _TOO_LARGE), Path(folder))
        except ClientDisconnect:
            raise HTTPException(400, "the upload broke off") from None
        except OSError as error:
            raise HTTPException(507, no_temporary_copy(error)) from None
        with refusing(BadRun, 422):
            answer = await run_in_threadpool(_record, request.app.state.context, name, _run(fields), files)
    response.status_code = 201 if answer.new else 200
    return answer


async def _receive(request: Request, folder: Path) -> tuple[dict[str, str], dict[Path, str]]:
    """The fields that describe the run, and each file in `folder` with the name that it was sent under."""
    fields, files = dict(request.query_params), {}
    if not request.headers.get("content-type", "").lower().startswith("multipart/form-data"):
        with (path := folder / "body").open("wb") as file:
            async for chunk in request.stream():
                file.write(chunk)
        return fields, {path: "body"}
    async with request.form(max_files=MAX_FILES) as form:
        for index, (field, value) in enumerate(form.multi_items()):
            if isinstance(value, str):
                fields[field] = value
                continue
            with (path := folder / str(index)).open("wb") as file:
                await run_in_threadpool(shutil.copyfileobj, value.file, file)
            files[path] = shorten(clean(value.filename or field), 200)
    return fields, files


def _run(fields: Mapping[str, str]) -> Run:
    # A CI variable that is not set arrives empty, or as the word that its template language has for that.
    given: dict[str, Any] = {
        _SYNONYMS.get(k, k): v.strip() for k, v in fields.items() if v.strip() not in ("", "null", "false")
    }
    for name in given.keys() & {"attempt", "pull"}:
        if not (given[name].isdecimal() and len(given[name]) < 20):
            raise BadRun(f"{name} must be a whole number")
        given[name] = int(given[name])
    if given.get("partial", "0").lower() not in _FLAGS:
        raise BadRun("partial must be true or false")
    given["partial"] = _FLAGS[given.get("partial", "0").lower()]
    return Run(**{name: given[name] for name in given.keys() & asdict(Run())}).checked()


def _record(context: Context, name: str, run: Run, files: Mapping[Path, str]) -> Upload:
    read = [uploads.reports(path, sent_as) for path, sent_as in files.items()]
    results = [each for found, _ in read for each in found]
    reports = [each.report for each in results if each.report.cases]
    unreadable = [bad for _, damaged in read for bad in damaged]
    unreadable += (each for each in uploads.empty_among(results) if isinstance(each, Failed))
    if not reports:
        raise HTTPException(400, "; ".join(Causes(unreadable).lines()[:20]) or "the upload holds no file")
    repository = ci_results.repository_named(context, name)
    has_unread = any(bad.may_hide_failures for bad in unreadable)
    recorded = ci_results.record_run(context, repository, reports, run, has_unread=has_unread)
    uploaded_runs.uploaded(context, repository, run)
    return Upload(**asdict(recorded), unreadable=[f"{bad.origin}: {bad.reason}" for bad in unreadable])
