from app import tasks
from app.events import Deleted, Retitled
from app.labels import training
from app.replay import queries as replay
from app.replay import replay_runs
from tests.examples import ADMIN, DAY, REPO, at, closed, comment, opened, pull
from tests.labels.example_project import CRASH, FLAKY, configure, jargon, labeled, repository, view


def report_of(box):
    replay_runs.replay_now(box.context, repository(box), lambda _: None)
    return view(box, replay.latest)["report"]


def applied(report, name):
    [label] = [label for label in report["labels"] if label["name"] == name]
    return next(row for row in label["cutoffs"] if row["cutoff"] == label["apply"])


def test_agreement_counts_silence_as_silence_and_uses_original_titles(box):
    box.take(
        *(opened(n, n * DAY, FLAKY) for n in range(1, 7)),
        *(labeled(n, n * DAY + 5, "flaky") for n in (1, 2, 3, 4)),
        labeled(4, 5 * DAY, "flaky", removed=True),
        labeled(5, 5 * DAY + 5, "bug"),
        opened(7, 7 * DAY, "Rename the sidebar"),
        Retitled(
            repo=REPO, source="mail", number=7, at=at(8 * DAY), old_title="Rename the sidebar", title=FLAKY
        ),
        labeled(7, 8 * DAY, "flaky"),
        pull(8, 8 * DAY, FLAKY),
        opened(9, None, FLAKY),
    )
    report = report_of(box)
    assert [report[name] for name in ("issues", "edited", "pulls", "undated")] == [7, 1, 1, 1]
    expected = {"labelled": 6, "agreed": 3, "rejected": 1, "passed_over": 1, "unknown": 1}
    assert applied(report, "flaky-test").items() >= (expected | {"precision": 0.6, "coverage": 0.75}).items()
    flaky, performance, _ = report["labels"]
    assert [found["number"] for found in flaky["examples"]["missed"]] == [7]
    assert "too few to go by" in flaky["summary"]
    assert applied(report, "performance")["precision"] is None
    assert "nothing here says whether it is right" in performance["summary"]


def test_a_label_that_was_used_once_gives_no_precision(quick_box):
    quick_box.take(opened(1, 0, FLAKY), labeled(1, 5, "flaky"), opened(2, DAY, FLAKY), labeled(2, DAY, "bug"))
    assert applied(report_of(quick_box), "flaky-test").items() >= {"agreed": 1, "precision": None}.items()


def test_it_learns_from_the_past_alone(quick_box):
    quick_box.take(*jargon(170))
    assert training.train(quick_box.context, repository(quick_box), ADMIN)["changed"]
    report = report_of(quick_box)
    learnt_at = report["trainings"][0]["at"]
    later = sum(at(number * DAY // 2) >= learnt_at for number in range(4, 171, 4))
    assert 0 < applied(report, "performance")["agreed"] == later < 30


def test_duplicates_and_comments_a_week(quick_box):
    box = quick_box
    box.take(
        opened(1, 0, *CRASH),
        opened(2, DAY, *CRASH, actor="example-second"),
        comment(2, 30 * DAY, "Duplicate of #1"),
        closed(2, 30 * DAY),
        opened(3, 2 * DAY, *CRASH, actor="example-third"),
        opened(4, 28 * DAY, "Document the sidebar"),
    )
    report = report_of(box)
    assert (
        report["duplicates"]["confident"].items()
        >= {"named": 2, "agreed": 1, "unknown": 1, "coverage": 1}.items()
    )
    assert [pair["number"] for pair in report["duplicates"]["examples"]] == [3]
    assert (report["comments"]["total"], report["comments"]["per_week"]) == (2, 0.5)

    box.take(Deleted(repo=REPO, source="mail", number=3))
    assert view(box, replay.latest)["report"]["duplicates"]["examples"] == []
    configure(box, ignore={"authors": ["example-second"]})
    assert report_of(box)["comments"]["total"] == 0


def test_a_flaky_test_with_earlier_issues_gets_a_comment_unless_that_is_switched_off(quick_box):
    quick_box.take(
        opened(1, 0, "Flaky test: UploadTest.testRetry"),
        opened(
            2, 9 * DAY, "UploadTest.testRetry is unstable and times out intermittently in the nightly run"
        ),
    )
    configure(quick_box, writes={"duplicate_comments": False})
    assert report_of(quick_box)["comments"]["on_history_or_timings"] == 1
    configure(quick_box, writes={"duplicate_comments": False, "history_comments": False})
    assert report_of(quick_box)["comments"]["total"] == 0


def test_a_worker_runs_a_requested_replay_and_another_takes_over_if_it_dies(box):
    box.take(opened(1, title=FLAKY))
    before = box.everything()
    assert view(box, replay.latest)["report"] is None
    replay_runs.request(box.context, repository(box).id)
    assert view(box, replay.latest)["status"] == "waiting"
    assert tasks.claim(box.context, box.tasks()[0].id)
    box.work()
    assert view(box, replay.latest)["status"] == "running"

    box.clock.advance(seconds=tasks.LEASE.total_seconds())
    box.work()
    latest = view(box, replay.latest)
    assert (latest["status"], latest["report"]["issues"]) == (None, 1)
    assert box.everything() == before


def test_a_failed_replay_says_so_and_keeps_the_last_report(quick_box, monkeypatch):
    quick_box.take(opened(1))
    report = report_of(quick_box)
    monkeypatch.setattr("app.replay.replay_report.figures", lambda *_: 1 / 0)
    replay_runs.request(quick_box.context, repository(quick_box).id)
    for _ in range(3):
        assert view(quick_box, replay.latest)["status"] == "waiting"
        quick_box.clock.advance(minutes=1)
        quick_box.work()
    latest = view(quick_box, replay.latest)
    assert (latest["status"], latest["report"]) == ("failed", report)
