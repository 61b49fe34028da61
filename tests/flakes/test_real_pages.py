"""Five real pages through `import`, against the results that their README gives."""

import json

import pytest

from app.events import Closed
from app.flakes import queries as flakes
from app.sources import files
from app.store.repositories import RepositoryIndex
from tests.harness import Box, json_lines, run
from tests.shared_data import DATA, needs_data

pytestmark = needs_data

PAGES = DATA / "pages"
THREAD, LISTING = PAGES / "ponymail-thread-mxnet-20092.txt", PAGES / "mail-archive-listing-mxnet-2018.txt"
MXNET, NORM = "apache/incubator-mxnet", "tests/python/unittest/test_operator.py::test_norm"


def labels(thread):
    return [label["name"] for label in thread["labels"]]


def links(thread):
    return {(link["type"], link["number"]) for link in thread["links"]}


def closer(thread):
    return thread["closed_via"]["number"], thread["closed_via"]["certainty"]


def imported(path, name, *flags):
    assert run("import", path, *flags).exit_code == 0
    return json_lines(run("show", name, "--json"))[0]


@pytest.fixture(scope="module")
def listing(tmp_path_factory):
    with Box(f"sqlite:///{tmp_path_factory.mktemp('listing') / 'store.db'}") as box:
        assert box.import_(LISTING).failed == 0
        yield box, {thread["number"]: thread for thread in box.everything()}


def test_the_pony_mail_thread():
    thread = imported(THREAD, f"{MXNET}#20092")
    assert (thread["author"], thread["opened_at"]) == ("barry-jin", "2021-03-25T21:21:58Z")
    assert (thread["state"], thread["closed_at"], thread["outcome"]) == ("closed", None, "fixed")
    assert (closer(thread), labels(thread)) == ((20367, "stated"), ["performance"])
    assert [comment["id"] for comment in thread["comments"]] == [807566815, 944487638, 944488907]
    assert all(comment["body"] for comment in thread["comments"])
    mentions = {("mention", number) for number in (20091, 19970, 19984)}
    assert links(thread) == {("suspected-cause", 19953), ("proposed-fix", 20093), *mentions}
    timings = {timing["name"].rpartition("::")[2]: timing for timing in thread["timings"]}
    assert [timings["test_reduce"][field] for field in ("before", "after", "ratio")] == [18.79, 671.0, 35.7]
    assert timings["test_order"]["ratio"] < 1
    assert (timings["test_norm"]["before"], timings["test_norm"]["after"]) == (None, 955.18)
    assert NORM in thread["tests"]
    assert run("flakes", "--json").stdout == ""
    removed = "how you established a connection"
    assert removed in THREAD.read_text(encoding="utf-8")
    assert removed not in json.dumps(thread) + run("show", f"{MXNET}#20092").stdout + run("export").stdout


def test_that_thread_before_its_close(quick_box):

    kept = [
        e
        for e in files.read(THREAD)
        if not isinstance(e, Closed) and getattr(e, "comment_id", 0) != 944488907
    ]
    quick_box.take(*kept)
    thread = quick_box.show(f"{MXNET}#20092")
    assert (thread["state"], thread["ready_to_close"], thread["ready_because"]["number"]) == (
        "open",
        True,
        20367,
    )


def test_the_listing_has_its_threads(listing):
    _, threads = listing
    assert sorted(thread["kind"] for thread in threads.values()) == ["issue"] * 11 + ["pull"] * 22
    closed = [n for n, thread in threads.items() if (thread["kind"], thread["state"]) == ("issue", "closed")]
    assert closed == [8090, 8971, 10278, 11508]
    assert closer(threads[8971]) == (11205, "inferred")
    assert (threads[10278]["outcome"], threads[10278]["closed_via"]) == ("not-reproducible", None)
    assert [n for n, thread in threads.items() if thread["state"] == "merged"] == [11250, 11511, 11512]
    assert (threads[9649]["state"], threads[9649]["ready_to_close"]) == ("unknown", True)
    assert threads[11514]["title"] == "[MXNET-617] - Improve Clojure styles with cljfmt tools"
    comments = [comment for thread in threads.values() for comment in thread["comments"]]
    assert {comment["truncated"] for comment in comments} == {True, False}
    assert not any(comment["body"].endswith("This is an") for comment in comments)


def test_the_listing_has_its_labels(listing):
    _, threads = listing
    flaky = [
        n for n, thread in threads.items() if thread["kind"] == "issue" and "flaky-test" in labels(thread)
    ]
    assert flaky == [9649, 10278, 11173, 11509, 11517]
    assert "flaky-test" not in labels(threads[11021])
    assert "build-failure" not in labels(threads[10149])


def test_proposals_in_the_listing_change_no_status(listing):
    box, threads = listing
    assert ("disabled-by", 11518) in links(threads[11517])
    assert ("re-enabled-by", 9384) in links(threads[11519])
    with box.store.read() as connection:
        repository = RepositoryIndex(connection).find(MXNET)
        history = flakes.history(connection, repository, "test_pooling_versions", box.context.now())
    assert (history["status"], history["issues"], history["pulls_hit"]) == ("active", [11517], [11021])


@pytest.mark.parametrize("order", [1, -1])
def test_both_mxnet_pages_have_one_test_norm(order):
    for page in (THREAD, LISTING)[::order]:
        run("import", page)
    [entry] = [each for each in json_lines(run("flakes", "--json")) if each["test"].endswith("test_norm")]
    assert (entry["test"], entry["issues"]) == (NORM, [11509])
    assert "test_operator.test_norm" in entry["aliases"]
    for number, other in ((11509, 20092), (20092, 11509)):
        [thread] = json_lines(run("show", f"{MXNET}#{number}", "--json"))
        assert {kind for kind, target in links(thread) if target == other} == {"same-test"}


def test_the_github_issue_page():
    page = PAGES / "github-issue-tensorflow-13603.txt"
    refused = run("import", page)
    assert (refused.exit_code, "--repo" in refused.stderr, run("list", "--json").stdout) == (1, True, "")
    thread = imported(page, "tensorflow/tensorflow#13603", "--repo", "tensorflow/tensorflow")
    assert (thread["title"], thread["author"]) == ("SVD on GPU is slower than SVD on CPU", "hzhangxyz")
    assert (thread["opened_at"], closer(thread)) == ("2017-10-10", (70044, "inferred"))
    assert (thread["tracker_labels"], labels(thread)) == ([], ["performance"])
    assert (7.241, 29.658, 4.1) in [(t["before"], t["after"], t["ratio"]) for t in thread["timings"]]
    alone = json.dumps({"title": thread["title"], "body": thread["body"]})
    assert json_lines(run("classify", "-", "--json", input=alone))[0]["labels"] == ["performance"]


def test_the_github_pull_request_page():
    thread = imported(
        PAGES / "github-pull-paddle-34619.txt", "PaddlePaddle/Paddle#34619", "--repo", "PaddlePaddle/Paddle"
    )
    assert thread["title"] == "[NPU]Use another method to void c_allreduce_sum core!"
    assert (thread["author"], thread["opened_at"]) == ("gongweibao", "2021-08-04")
    assert (thread["state"], thread["closed_at"], thread["closed_via"]["commit"]) == (
        "merged",
        "2021-08-06",
        "c91b1e0",
    )
    kinds = [entry["kind"] for entry in thread["timeline"]]
    assert (kinds.count("retitled"), "approved" in kinds) == (2, True)
    assert not {"flaky-test", "build-failure"} & set(labels(thread))


def test_the_gist():
    page = PAGES / "gist-knet-benchmark.txt"
    assert "triagebox analyze" in run("import", page).stderr
    [found] = json_lines(run("analyze", page, "--json"))
    [timing] = found["timings"]
    assert [round(timing[field], 2) for field in ("before", "after", "ratio")] == [68.5, 78.55, 1.15]
    assert sorted(round(timing[f"{side}_allocations"] / 1e6, 1) for side in ("before", "after")) == [
        11.1,
        18.6,
    ]
    assert (found["failed_tests"], "build-failure" in found["labels"]) == ([], False)
