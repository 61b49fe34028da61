"""Example mails, written from the descriptions of the formats."""

from app.sources import files
from app.sources.mail.raw_mail import read_message

URL = "https://github.com/apache/example"
DATE = "Thu, 25 Mar 2021 21:21:58 -0000"
FOOTER = (
    "\n\n\n-- \nThis is an automated message from the Apache Git Service.\n"
    "To respond to the message, please log on to GitHub and use the\n"
    "URL above to go to the specific comment.\n\n"
    + "-" * 69
    + "\nTo unsubscribe, e-mail: dev-unsubscribe@example.org\n"
)
ENVELOPE = "From dev-return-1@example.org  Wed Nov  1 06:04:52 2017\n"


def mail(body, subject="", sender="GitBox <git@apache.org>", date=DATE, **more):
    headers = {"From": sender, "Subject": subject, "Date": date} | more
    lines = [f"{name.replace('_', '-')}: {value}\n" for name, value in headers.items() if value]
    return "".join(lines) + "\n" + body


def comment_body(number=7, text="It fails again, café included."):
    return (
        f"example-reporter commented on issue #{number}:\n"
        f"URL: {URL}/issues/{number}#issuecomment-{number}00\n\n   {text}{FOOTER}"
    )


def comment_mail(number=7, text="It fails again, café included."):
    return mail(
        comment_body(number, text), "Re: [I] A flaky test [example]", Message_ID=f"<{number}@example.org>"
    )


def mbox(*mails):
    return "".join(f"{ENVELOPE}{text}\n" for text in mails)


def read(text):
    return list(read_message(text.encode(), origin="example"))


def only(text):
    (outcome,) = read(text)
    return outcome


def read_saved(folder, content, repo=None):
    path = folder / "saved"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return list(files.read(path, repo=repo))


def kinds(outcomes):
    return [type(outcome).__name__ for outcome in outcomes]
