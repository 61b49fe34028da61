from app.flakes import error_groups
from tests.examples import DAY, NAME, opened
from tests.labels.example_project import repository


def test_build_errors_are_grouped_and_linked_by_the_file_that_is_missing(box):
    def report(number, header):
        log = f"/home/example-{number}/shop/net.c:3:10: fatal error: {header}: No such file or directory"
        return opened(number, number * DAY, "The build fails", f"```\n{log}\n```", actor=f"example-{number}")

    box.take(report(1, "zlib/config.h"), report(2, "curl/config.h"), report(3, "zlib/config.h"))
    links = {n: box.show(f"{NAME}#{n}")["links"] for n in (1, 2, 3)}
    same = {n: [link["number"] for link in links[n] if link["type"] == "same-error"] for n in links}
    assert same == {1: [3], 2: [], 3: [1]}
    assert not any(link["confident"] for link in links[2])
    with box.store.read() as connection:
        groups, _ = error_groups.page(connection, repository(box), box.context.now(), 0, 10)
    assert [(group["signature"], group["count"]) for group in groups] == [
        ("fatal error: zlib/config.h: No such file or directory", 2),
        ("fatal error: curl/config.h: No such file or directory", 1),
    ]
