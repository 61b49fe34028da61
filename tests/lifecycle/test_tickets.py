from itertools import permutations

from app.events import Ref, Relayed, Repo, Snapshot, TicketLink, TicketShown, Trust
from app.lifecycle.fold import fold

WHERE = {"repo": Repo("example/shop"), "number": 4, "tracker": "SHOP", "source": "export"}
REPORT = Snapshot(**WHERE, at="2024-03-01T10:00:00Z", title="Cart is slow", state="open")


def test_each_field_comes_from_the_latest_source_that_gives_it():
    link = TicketLink("Duplicate", True, "SHOP-2")
    events = [
        REPORT,
        TicketShown(
            **WHERE, at="2024-03-01T10:00:00Z", resolution="Fixed", components=("cart",), links=(link,)
        ),
        TicketShown(**WHERE, at="2024-03-02T10:00:00Z", resolution="", status="Reopened"),
        Relayed(**WHERE, of=Ref(12)),
    ]
    [ticket] = {fold(order).ticket for order in permutations(events)}
    assert (ticket.status, ticket.resolution, ticket.components) == ("Reopened", None, ("cart",))
    assert (ticket.links, ticket.relayed) == ((link,), (Ref(12),))


def test_polled_mail_does_not_override_an_export():
    forged = TicketShown(
        **WHERE | {"source": "mail"}, at="2024-03-05T10:00:00Z", status="Closed", trust=Trust.POLLED
    )
    exported = TicketShown(**WHERE, at="2024-03-01T10:00:00Z", status="Open")
    assert fold([REPORT, exported, forged]).ticket.status == "Open"


def test_a_thread_of_github_is_no_ticket():
    assert fold([Snapshot(**WHERE | {"tracker": ""}, title="Cart is slow")]).ticket is None
