"""Which names a report gives with no catalogue at all: conventions and its own words must do."""

import pytest

from app.evidence.reading import read


def reported(title, body=""):
    evidence = read(body, title)
    return [test.name.label for test in evidence.subjects if test in evidence.sightings]


@pytest.mark.parametrize(
    ("title", "expected"),
    [
        ("qa: Intermittent failure in `wallet_basic.py --descriptors`", ["wallet_basic.py"]),
        ("ci: failure in backup_restore.py", ["backup_restore.py"]),
        ("ci: failure in backup_restore.py:run_table_tests", ["backup_restore.py"]),
        (
            "Flaky tests: backup_restore.py, net_ping.py and fee_bump.py",
            ["backup_restore.py", "net_ping.py", "fee_bump.py"],
        ),
        ("Investigate flaky test-http-server-close.js", ["test-http-server-close.js"]),
        ("test-http-server-close is flaky on Windows", ["test-http-server-close"]),
        ("`parallel/test-lamp-dimmer` is flaky", ["parallel/test-lamp-dimmer"]),
        ("tests/ui/async/drop.rs fails spuriously", ["tests/ui/async/drop.rs"]),
        ("Flaky test: Loops/unroll-twice.ll", ["Loops/unroll-twice.ll"]),
        ("//src/net:socket_test is flaky", ["//src/net:socket_test"]),
        ("Flaky: //test/common/http:codec", ["//test/common/http:codec"]),
        ("login.spec.ts > form > keeps the draft is flaky", ["login.spec.ts › form › keeps the draft"]),
        (
            "Flaky test: `login.spec.ts > form > keeps the draft` on CI",
            ["login.spec.ts › form › keeps the draft"],
        ),
        (
            "Flaky test: upload.test.js › warns when the upload fails",
            ["upload.test.js › warns when the upload fails"],
        ),
        (
            "[flaky] [chromium] › e2e/cart.spec.ts:12:3 › cart › adds tax",
            ["e2e/cart.spec.ts › cart › adds tax"],
        ),
        ('Flaky test: FeeSuite "charges once"', ["FeeSuite › charges once"]),
        ("FeeSuite: 'charges once' fails intermittently", ["FeeSuite › charges once"]),
        ('"charges once" in FeeSuite is flaky', ["FeeSuite › charges once"]),
        (
            "Flaky test: org.example.FeeSuite.charges once a day",
            ["org.example.FeeSuite › charges once a day"],
        ),
        ("Flaky test: CartTest.`adds the tax`", ["CartTest › adds the tax"]),
        ('Flaky test: "keeps the draft"', ["keeps the draft"]),
        ("The `keeps the draft` test fails on macOS", ["keeps the draft"]),
        ("[Flaky Test] Volumes should survive a restart", ["Volumes should survive a restart"]),
        ("Buckets: should create a bucket failed", ["should create a bucket"]),
        ("Failing test: Unit Tests.web/beds - Beds shows none", ["web/beds › Beds shows none"]),
        ("Parse_Empty_ReturnsNull fails on Linux", ["Parse_Empty_ReturnsNull"]),
        ("Flaky test: RetriesWhenBusy", ["RetriesWhenBusy"]),
        ("Test failure: Shop.Tests.CartTests.AddsTax", ["Shop.Tests.CartTests.AddsTax"]),
        ("test_loss is flaky", ["test_loss"]),
        ("test_loss fails on GPU", ["test_loss"]),
        ("Flaky test 04012_sparse_join_keys", ["04012_sparse_join_keys"]),
        ("Flaky test: cart::totals::adds_tax", ["cart::totals::adds_tax"]),
        ("Flaky spec: ./spec/models/cart_spec.rb:42", ["spec/models/cart_spec.rb"]),
        ("Mac_arm palette_test_tablet is 2.50% flaky", ["palette_test_tablet"]),
        ("clustertest: restore/tunnels/nodes=4 failed", ["restore/tunnels"]),
        ("shop/cart: TestTotal failed", ["shop/cart.TestTotal"]),
        ("cart: TestTotal/empty failures", ["cart.TestTotal"]),
        ("stalls.spices.main_test: test_index failed", ["stalls.spices.main_test.test_index"]),
        ("maps.ProjectionIT: wrapsAround failed", ["maps.ProjectionIT.wrapsAround"]),
        ("[CI] RestIT test {yaml=maps/10_zoom/Far out} failing", ["RestIT › maps/10_zoom/Far out"]),
        ("KettleTest.testWhistle偶尔失败", ["KettleTest.testWhistle"]),
        ("单测test_whistle_twice不稳定", ["test_whistle_twice"]),
        ("CI上boil_water_test.py随机失败", ["boil_water_test.py"]),
        ("Flaky test addsTheTax - org.example.CartTest", ["org.example.CartTest.addsTheTax"]),
        ("CartTest.testSum is broken in cart_test.cc", ["CartTest.testSum"]),
        ("parallel.test-cli-options is flaky", ["parallel/test-cli-options"]),
        ("pkg/sql/tests/three_test: TestRanges failed", ["pkg/sql/tests/three_test.TestRanges"]),
        ("roachtest: import/tpcc/warehouses=1000/nodes=32 failed", ["import/tpcc"]),
        ("roachtest: kv0/enc=false/nodes=3 failed", ["kv0"]),
        ("CI test linux://learn:tests/test_io is consistently_failing", ["//learn:tests/test_io"]),
        ("flake in IpVersions/ProxyTest.SharesLoad/0", ["ProxyTest.SharesLoad"]),
        (
            "Failing test: UI Tests1.test/apps/beds·ts.Beds shows none",
            ["test/apps/beds.ts › Beds shows none"],
        ),
        ("Flaky test: OrderTest.closeTwice", ["OrderTest.closeTwice"]),
        ("Flaky test: FeeSuite.SHOP-12: rounds up", ["FeeSuite › SHOP-12: rounds up"]),
        ("Flaky test: test-repl", ["test-repl"]),
        ("DISABLED test_loss (__main__.TestModel)", ["TestModel.test_loss"]),
        ("Flaky test: TestParseError", ["TestParseError"]),
        ("Flaky test: tests/test_runner.py::test_retries", ["tests/test_runner.py::test_retries"]),
        ("test_utils.py::test_pad fails", ["test_utils.py::test_pad"]),
    ],
)
def test_a_title_that_calls_a_name_its_failing_test(title, expected):
    assert reported(title) == expected


@pytest.mark.parametrize(
    "title",
    [
        "Support ABTest, and fall back when it fails",
        "ABTest fails to split the traffic",
        "Feature request: retry when SpeedTest fails",
        "test_runner.py fails on Windows",
        "Intermittent failure in test/functional/test_framework/test_node.py",
        "CI failure: TestFramework.utils (ERROR): wait_until() failed",
        "The `test_shuttle` argument fails the type check",
        "test_loss is NaN, and training fails",
        "conftest.py fails to import",
        "autogen.sh fails with a missing macro",
        "ci: failure in install_deps.sh",
        "parse_header fails on empty input",
        "Intermittent failure in src/net/socket.py",
        "Flaky test in ConnectionPool",
        "Flaky tests in net/http",
        "Flaky test: the toast never goes away",
        "Flaky test: NullPointerException on start",
        'Tests fail with "connection reset by peer"',
        "Flaky test: `npm run test` hangs",
        "The build_and_test job is flaky",
        "ubuntu-latest is flaky",
        "x86_64 test fails",
        "read_csv is flaky with S3 addresses",
        "docker/build-push-action is flaky",
        "Flaky test - Node.js 22",
        "Flaky test: net8.0",
        "Flaky test: CI should retry by itself",
        "pod_spec.go: validation fails randomly",
        "ThreadPool unit test fails",
        "RepeatRunner flaky tests helper",
        "Test failures: org.example.ClientException in the log",
        "bin/shop-perf-test.sh crashes",
        'Test failure: "The forked VM exited abnormally."',
        "use-after-free test fails",
        "`column_codec_test.cc` compile failed",
        "tests/data/cart.json is broken",
        "Tests should not fail when offline",
    ],
)
def test_a_title_that_names_no_failing_test(title):
    assert reported(title) == []


BLOB = "https://github.com/example-org/shop/blob/main"


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (
            "### Which tests are flaking?\n\n[sig-a] Volumes should mount\n\n### Since when?\n\nMay",
            ["[sig-a] Volumes should mount"],
        ),
        ("### Which tests are flaking?\n\nShop suite.[It] Volumes mount twice", ["Volumes mount twice"]),
        ("### Test\n\n`test-lamp-dimmer`\n\n### Platform\n\nlinux_x64", ["test-lamp-dimmer"]),
        ("**Test name:** adds_the_tax\n**Job:** nightly_build", ["adds_the_tax"]),
        ("Failing test(s):\n```\nAddsTax\nAddsFees\n```", ["AddsTax", "AddsFees"]),
        (
            "### Failing tests\n- cart adds the tax\n- cart adds the fees\n\nI tried twice.",
            ["cart adds the tax", "cart adds the fees"],
        ),
        (f"### Link to failing test\n\n{BLOB}/cypress/e2e/toasts.cy.ts#L88", ["cypress/e2e/toasts.cy.ts"]),
        (
            f"These tests are flaky:\n\n- [ ] [test_tax]({BLOB}/tests/test_a.py#L4)\n- [x] net_ping.py",
            ["tests/test_a.py::test_tax", "net_ping.py"],
        ),
        (
            "**Test name:** `keeps the draft`\n**Test file:** e2e/login.spec.ts",
            ["e2e/login.spec.ts › keeps the draft"],
        ),
        ("These tests are flaky:\n1. **cart adds the tax**\n2. we should look", ["cart adds the tax"]),
        (
            f"[keeps the draft]({BLOB}/e2e/login.spec.ts#L4) failed twice",
            ["e2e/login.spec.ts › keeps the draft"],
        ),
        (f"[this very test]({BLOB}/e2e/login.spec.ts#L4) failed twice", ["e2e/login.spec.ts"]),
        ("```\ntests/tail/follow.sh ......... KO\ntests/tail/lines.sh ... OK\n```", ["tests/tail/follow.sh"]),
        ("### Which tests are flaking?\n\nno idea, the cluster stays down", []),
        ("### Which tests are flaking?\n\n_No response_", []),
        ("### Which tests are flaking?\n\nSeveral of them, see below", []),
        ("### Which jobs are flaking?\n\nnightly_storage", []),
        ("### Failing tests\n| Test | Count |\n|---|--:|\n| `adds_the_tax` | 3 |", ["adds_the_tax"]),
        ("### 1 Tests Failed:\n| Tests completed | Failed |\n|---|---|\n| 400 | 1 |", []),
        ("### Which tests are flaking?\n\nCluster fails to come up", []),
        (
            "- `joins two streams - org.example.JoinSuite` is flaky",
            ["org.example.JoinSuite › joins two streams"],
        ),
        ("```\nTIMEOUT waiting for test_postgres to start\n❌ build_and_test (ubuntu)\n```", []),
        ("```\nFAIL [expected FAIL] tests/a_test.js\n```", []),
        ("test_tax is flaky, see https://github.com/a/b/tree/main/.", ["test_tax"]),
        (f"[a linear model]({BLOB}/tests/test_fit.py#L4) fails", ["tests/test_fit.py"]),
        ("```\nFAIL: tests\n# TOTAL: 1\n```", []),
        ("### Passing tests\n\n- adds_the_tax", []),
        ("> ### Failing tests\n> - adds_the_tax\n\nNot for me.", []),
    ],
)
def test_fields_and_lists(body, expected):
    assert reported("Flaky on the nightly board", body) == expected


def test_a_bots_report_quotes_its_tests():
    report = (
        "### :x: 2 Tests Failed:\n<details><summary>View the top 2 failed test(s) by run time</summary>\n\n"
    )
    for name in (
        "tests.test_brake::test_holds",
        "Mill turns in a gale",
        "mill/sail::TestTurns/fast",
        "a.test.ts::mill > stops",
    ):
        report += f"> ```python\n> {name}\n> ```\n> \n> <details><summary>Stack Traces</summary>\n> \n"
        report += "> > ```python\n> > self = brake_pad\n> > ```\n> \n> </details>\n\n"
    assert [test.name.label for test in read(report).sightings] == [
        "tests.test_brake.test_holds",
        "Mill turns in a gale",
        "mill/sail.TestTurns",
        "a.test.ts › mill › stops",
    ]
    reply = "".join(f"> {line}\n" for line in report.split("\n")) + "\nI will look."
    assert read(reply).sightings == []


TRACE = """```
Traceback (most recent call last):
  File "/tmp/ci/x86/test/functional/test_framework/test_framework.py", line 132, in main
  File "/tmp/ci/x86/test/functional/fee_filter.py", line 64, in run_test
  File "/tmp/ci/x86/test/functional/fee_filter.py", line 91, in test_low_fees
  File "/tmp/ci/x86/test/functional/test_framework/test_node.py", line 40, in wait
AssertionError: the fee is wrong
```"""


@pytest.mark.parametrize(
    "title",
    [
        "CI is red",
        "Timeout in fee_filter",
        "test: intermittent failure in make_payment",
        "test_node fails",
        "test_low_fees fails",
    ],
)
def test_a_traceback_shows_the_script_and_none_of_its_helpers(title):
    assert reported(title, TRACE) == ["test/functional/fee_filter.py"]


def test_a_reporters_own_script_is_no_test():
    trace = 'Traceback (most recent call last):\n  File "/home/a/test/test_model.py", line 3, in <module>\n'
    trace += "KeyError: 1"
    assert reported("Loading fails", trace) == []


@pytest.mark.parametrize(
    "comment",
    [
        "The loop `while i < test_count:` broke the option",
        "The test fails because `TestLoader` opens the file directly",
        "Add a `failed` attribute to `TestHandler`",
        "A small change in `cart_tests.cpp` that uses `REQUIRE` to end the program",
        '"CI / nightly (no gui)" seems to be flaky lately',
        "`fetch_page` is flaky when the proxy is down",
    ],
)
def test_code_in_a_sentence_about_failing_is_no_sighting(comment):
    assert read(comment).sightings == []


@pytest.mark.parametrize(
    ("title", "body", "expected"),
    [
        ("Pantry: refreshes a token failed", "This test failed!\n\nstatus: failed", ["refreshes a token"]),
        ("wallet_basic is flaky", "It passes on a rerun.", ["wallet_basic"]),
        ("[Flaking Test] gce-scale-run-large", "### Which jobs are flaking?\n\nci-gce-scale\n", []),
        ("Pantry: the nightly upload failed", "The upload failed!", []),
        ("[Flaking Test] ci-shop-e2e-kind", "### Which jobs are flaking?\n\nci-shop-e2e-kind\n", []),
        ("Flaky test: cart_page", "### Failing test\n\nadds_the_tax", ["adds_the_tax"]),
        ("CI is flaky as `test_timeout` is ignored", "The `test_timeout` option is never read.", []),
        ("HitTest fails for rotated views", "`HitTest` returns the parent.", []),
        ("Retry by default", "For example, a `test_anything` that fails once would run again.", []),
        ("TestFramework: intermittent port clash", "", []),
    ],
)
def test_the_body_says_what_the_titles_name_is(title, body, expected):
    assert reported(title, body) == expected
