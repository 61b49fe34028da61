"""Example tickets in each of Jira's formats, written from the descriptions of those."""

import csv
import io
import json
from datetime import datetime, timedelta
from email.utils import format_datetime
from html import escape

from tests.sources import example_mail

REPO, SITE = "apache/example", "https://jira.example.org/jira"
TITLE = "Flaky test: CartTest.testCheckout"
BODY = "It fails now and then.\n\n{noformat}\njava.lang.AssertionError: the cart is empty\n{noformat}"
NAMES = {"ada": "Example Ada", "ben": "Example Ben", "githubbot": "ASF GitHub Bot"}
FOOTER = "\n\n\n\n--\nThis message was sent by Atlassian Jira\n(v8.20.10#820010)\n"
_DONE = ("Resolved", "Closed")


def stamp(at):
    """`03-01 10:00:30` as REST spells it."""
    return at and f"2024-{at.replace(' ', 'T')}.000+0000"


def _moment(at):
    return datetime.fromisoformat(at if "T" in at else stamp(at))


def person(login):
    return login and {"name": login, "displayName": NAMES.get(login, login)}


def comment(number, author, at, body, **more):
    return {
        "id": str(number),
        "author": person(author),
        "created": stamp(at),
        "updated": stamp(at),
        "body": body,
    } | more


def link(kind, key, outward=True):
    return {"type": {"name": kind}, "outwardIssue" if outward else "inwardIssue": {"key": key}}


def edit(author, at, **fields):
    items = [{"field": name, "fromString": old, "toString": new} for name, (old, new) in fields.items()]
    return {"id": at, "author": person(author), "created": stamp(at), "items": items}


def ticket(
    key="SHOP-4", *comments, resolution=None, resolved=None, updated=None, id=None, edits=(), **fields
):
    """A ticket as REST gives it. With a `resolution` it is resolved."""
    resolved = resolved or (resolution and "03-05 12:00:20")
    status = fields.pop("status", "Resolved" if resolution else "Open")
    id = str(id or 1000 + int(key.rpartition("-")[2]))
    latest = max(
        filter(None, [stamp("03-01 10:00:30"), stamp(resolved), *(each["updated"] for each in comments)])
    )
    return {
        "id": id,
        "key": key,
        "self": f"{SITE}/rest/api/2/issue/{id}",
        "changelog": {"histories": list(edits), "total": len(edits)},
        "fields": {
            "summary": TITLE,
            "description": BODY,
            "reporter": person("ada"),
            "assignee": None,
            "created": stamp("03-01 10:00:30"),
            "updated": stamp(updated) or latest,
            "resolutiondate": stamp(resolved),
            "resolution": resolution and {"name": resolution},
            "status": {"name": status, "statusCategory": {"key": "done" if status in _DONE else "new"}},
            "issuetype": {"name": "Bug"},
            "priority": {"name": "Major"},
            "labels": [],
            "components": [{"name": "cart"}],
            "versions": [],
            "fixVersions": [],
            "issuelinks": [],
            "comment": {"comments": list(comments), "total": len(comments)},
            **fields,
        },
    }


def as_json(*tickets):
    return "\n".join(map(json.dumps, tickets))


def as_csv(*tickets, spelling="%d/%b/%y %H:%M", hours_ahead=0, delimiter=","):
    def time(at):
        return (_moment(at) + timedelta(hours=hours_ahead)).strftime(spelling) if at else ""

    def cells(each):
        fields = each["fields"]
        name = lambda field: (fields.get(field) or {}).get("name", "")  # noqa: E731
        sides = [
            (side, one)
            for one in fields["issuelinks"]
            for side in ("outward", "inward")
            if f"{side}Issue" in one
        ]
        found = {
            "Summary": [fields["summary"]],
            "Issue key": [each["key"]],
            "Issue id": [each["id"]],
            **{h: [name(f)] for h, f in (("Issue Type", "issuetype"), ("Security Level", "security"))},
            **{
                f.capitalize(): [name(f)]
                for f in ("status", "priority", "resolution", "assignee", "reporter")
            },
            **{h: [time(fields[f])] for h, f in (("Created", "created"), ("Updated", "updated"))},
            "Resolved": [time(fields["resolutiondate"])],
            "Fix Version/s": [one["name"] for one in fields["fixVersions"]] or [""],
            "Component/s": [one["name"] for one in fields["components"]] or [""],
            "Labels": fields["labels"] or [""],
            "Description": [fields["description"]],
            "Comment": [
                f"{time(c['created'])};{c['author']['name']};{c['body']};;;"
                for c in fields["comment"]["comments"]
            ]
            or [""],
        }
        for side, one in sides:
            found.setdefault(f"{side.capitalize()} issue link ({one['type']['name']})", []).append(
                one[f"{side}Issue"]["key"]
            )
        return found

    rows = list(map(cells, tickets))
    widths = {heading: max(len(row.get(heading, ())) for row in rows) for each in rows for heading in each}
    out = io.StringIO()
    writer = csv.writer(out, delimiter=delimiter)
    writer.writerow(heading for heading, width in widths.items() for _ in range(width))
    for row in rows:
        writer.writerow(
            cell for h, width in widths.items() for cell in [*row.get(h, ()), *[""] * width][:width]
        )
    return out.getvalue()


def _html(text):
    words, _, code = text.removesuffix("\n{noformat}").partition("\n\n{noformat}\n")
    block = f'<div class="preformatted panel"><pre>{escape(code)}\n</pre></div>' if code else ""
    return escape(f"<p>{escape(words)}</p>\n{block}")


def as_xml(*tickets):
    def item(each):
        fields = each["fields"]
        resolution, assignee = (
            fields["resolution"],
            fields["assignee"] or {"name": "-1", "displayName": "Unassigned"},
        )
        times = {"created": "created", "updated": "updated", "resolved": "resolutiondate"}
        comments = (
            f'<comment id="{c["id"]}" author="{c["author"]["name"]}"'
            f' created="{format_datetime(_moment(c["created"]))}"'
            f"""{' rolelevel="Developers"' if "visibility" in c else ""}>{_html(c["body"])}</comment>"""
            for c in fields["comment"]["comments"]
        )
        links = (
            f"<issuelinktype><name>{one['type']['name']}</name><{side}links><issuelink>"
            f"<issuekey>{one[f'{side}Issue']['key']}</issuekey></issuelink></{side}links></issuelinktype>"
            for one in fields["issuelinks"]
            for side in ("outward", "inward")
            if f"{side}Issue" in one
        )
        return "".join(
            [
                f"<item><title>[{each['key']}] {escape(fields['summary'])}</title>",
                f"<link>{SITE}/browse/{each['key']}</link><description>{_html(fields['description'])}</description>",
                f"""<key id="{each["id"]}">{each["key"]}</key><type>Bug</type><priority>Major</priority>""",
                f"<status>{fields['status']['name']}</status>",
                f"<resolution>{resolution['name']}</resolution>"
                if resolution
                else '<resolution id="-1">Unresolved</resolution>',
                f"<security>{fields['security']['name']}</security>" if "security" in fields else "",
                f"""<assignee username="{assignee["name"]}">{assignee["displayName"]}</assignee>""",
                '<reporter username="ada">Example Ada</reporter>',
                f"<labels>{''.join(f'<label>{name}</label>' for name in fields['labels'])}</labels>",
                *(
                    f"<{tag}>{format_datetime(_moment(fields[f]))}</{tag}>"
                    for tag, f in times.items()
                    if fields[f]
                ),
                *(f"<component>{one['name']}</component>" for one in fields["components"]),
                *(f"<fixVersion>{one['name']}</fixVersion>" for one in fields["fixVersions"]),
                f"<comments>{''.join(comments)}</comments><issuelinks>{''.join(links)}</issuelinks></item>",
            ]
        )

    items = "".join(map(item, tickets))
    return f'<!-- RSS generated by JIRA -->\n<rss version="0.92"><channel>{items}</channel></rss>'


def _block(key, more):
    fields = {"Key": key, "URL": f"{SITE}/browse/{key}", "Issue Type": "Bug", "Components": "cart"}
    fields |= {"Reporter": "Example Ada"} | {name.replace("_", " "): value for name, value in more.items()}
    return "".join(f"{name:>20}: {value}\n" for name, value in fields.items())


def _mail(verb, actor, at, key, title, body):
    return example_mail.mail(
        body + FOOTER,
        f"[jira] {verb} ({key}) {title}",
        f'"{NAMES[actor]} (Jira)" <jira@apache.org>',
        format_datetime(_moment(at)),
        Message_ID=f"<{key}.{at.replace(' ', '.')}@jira.example.org>",
    )


def created(at="03-01 10:01:00", key="SHOP-4", title=TITLE, **fields):
    heading = f"Example Ada created {key}:"
    block = f"{'Summary':>20}: {title}\n{_block(key, fields)}"
    return _mail("[Created]", "ada", at, key, title, f"{heading}\n{'-' * len(heading)}\n\n{block}\n\n{BODY}")


def told(verb, did, text, at, actor="ben", key="SHOP-4", comment_id=None, title=TITLE, **fields):
    """A later notification. `did` is what its heading says, such as `commented on`."""
    focus = f"&focusedCommentId={comment_id}#comment-{comment_id}" if comment_id else ""
    heading = f"{NAMES[actor]} {did} {key}:"
    quoted = f"{title}\n{'-' * len(title)}\n\n{_block(key, fields)}\n\n{BODY.replace(chr(10) * 2, chr(10))}"
    quote = "\n".join(f"> {line}".rstrip() for line in quoted.split("\n"))
    body = (
        f"    [ {SITE}/browse/{key}?page=tab{focus} ] \n\n{heading}\n{'-' * len(heading)}\n{text}\n\n{quote}"
    )
    return _mail(verb, actor, at, key, title, body)


def pull_mail(number, title, action, at, text=""):
    """GitBox's mail. `action` is `opened`, `merged` or `closed`."""
    line = {"opened": "opened a new pull request,", "merged": "merged PR", "closed": "closed pull request"}[
        action
    ]
    body = f"example-fixer {line} #{number}:\nURL: {example_mail.URL}/pull/{number}\n\n   {text}"
    body += example_mail.FOOTER
    subject = f"{'' if action == 'opened' else 'Re: '}[PR] {title} [example]"
    return example_mail.mail(body, subject, date=format_datetime(_moment(at)))


def pull(number, title, ended="03-05 11:00:00", how="merged"):
    """The mails of a pull request from its opening to its end."""
    mails = [pull_mail(number, title, "opened", "03-02 09:00:00")]
    return example_mail.mbox(*mails, *([pull_mail(number, title, how, ended)] if how else []))


def take(box, folder, *texts, repo=REPO):
    """Import each text as a file of its own. Returns the last tally."""
    for text in texts:
        (path := folder / "file").write_text(text)
        tally = box.import_(path, repo=repo)
        assert tally.failed == 0
    return tally
