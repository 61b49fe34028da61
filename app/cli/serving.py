"""`triagebox serve`, `demo`, `worker` and `tasks`."""

import os
import shutil
import signal
import socket
import sys
import tempfile
import threading
import webbrowser
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal
from urllib.parse import quote

import typer

from app.cli import session
from app.cli.output import JsonFlag, fail, say, warn

if TYPE_CHECKING:
    from app.context import Context

Host = Annotated[str, typer.Option(help="The address to listen on.")]
Port = Annotated[int, typer.Option(min=0, max=65535, help="The port to listen on; 0 takes a free one.")]


def serve(
    host: Host = "127.0.0.1",
    port: Port = 8000,
    no_worker: Annotated[
        bool, typer.Option("--no-worker", help="Leave the work to `triagebox worker`.")
    ] = False,
) -> None:
    """Receive webhooks, and serve the API and the dashboard."""
    from app.auth import credentials

    with session.opened() as context:
        if problem := credentials.storage_problem(context):
            warn(f"The stored App cannot be used: {problem}.")
        if not credentials.webhook_secrets(context):
            warn("Deliveries are refused until TRIAGEBOX_WEBHOOK_SECRET is set, or an App is made at /setup.")
        # Whatever is not a terminal may be a log. A token from the settings is never printed.
        with_token = context.settings.api_token is None and sys.stdout.isatty()
        if context.settings.api_token is None and not with_token:
            warn("To sign in, paste what `triagebox token` prints.")
        run_server(context, host, port, with_worker=not no_worker, with_token=with_token)


def run_server(
    context: "Context",
    host: str,
    port: int,
    *,
    with_worker: bool,
    with_token: bool,
    on_ready: Callable[[str], object] = lambda _: None,
) -> None:
    """Serve until stopped. `on_ready` is given the dashboard's link, which `with_token` signs one in."""
    import uvicorn

    from app import logs
    from app.web.application import create_app
    from app.worker.supervisor import supervised_worker

    logs.configure(context.settings)
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET, backlog=2048
        )
    except OSError as error:
        fail(f"cannot listen on {host}:{port}: {error.strerror}. Choose another with --host or --port.")
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    shown_host = "127.0.0.1" if host == "0.0.0.0" else f"[{host}]" if ":" in host else host
    direct, public = f"http://{shown_host}:{listener.getsockname()[1]}", context.public_address()
    ending = f"/?token={quote(context.api_token())}" if with_token else "/"
    link = (public or direct) + ending
    print(f"Triagebox is at {link}", flush=True)
    if public and public != direct:
        print(f"Without the proxy, it is at {direct}{ending}", flush=True)
    on_ready(link)
    app = create_app(context, supervised_worker() if with_worker else None)
    uvicorn.Server(uvicorn.Config(app, log_config=None, access_log=False, timeout_graceful_shutdown=10)).run(
        [listener]
    )


def worker(
    lane: Annotated[
        Literal["live", "bulk", "network"] | None, typer.Option(help="Run only this lane, in this process.")
    ] = None,
    until_stdin_closes: Annotated[bool, typer.Option("--until-stdin-closes", hidden=True)] = False,
) -> None:
    """Do the background work, with a process for each lane. `serve` starts one by itself.

    With --lane, each of the three must run somewhere. On SIGTERM it finishes the tasks in hand, or after a
    few seconds hands them back.
    """
    from app import logs
    from app.worker import supervisor

    if until_stdin_closes:
        supervisor.stop_when_stdin_closes()
    with session.opened() as context:
        logs.configure(context.settings)
        if lane:
            from app.worker import lanes

            lanes.serve(context, lane)
        with supervisor.supervised_worker(), supervisor.until_signal():
            pass


def tasks(
    retry: Annotated[list[int] | None, typer.Option(metavar="ID", help="Try this one again.")] = None,
    retry_all: Annotated[bool, typer.Option("--retry-all", help="Try every one again.")] = False,
    json: JsonFlag = False,
) -> None:
    """List the background work that kept failing and was set aside, or try it again.

    Most work gets eight tries in about an hour. Periodic work still runs at its next time, and leaves the
    list once it ends well.
    """
    from app.operations import set_aside

    with session.opened(create=False) as context, context.store.write() as connection:
        if retry or retry_all:
            count = set_aside.retry(connection, context.now(), None if retry_all else retry)
            if retry and count < len(set(retry)):
                fail("no task with such an id is set aside, so nothing was changed")
            warn(f"Tasks that a worker will try again: {count:,}.")
        found = set_aside.listed(connection)
    for each in found:
        say(json, asdict(each), f"{each.id:<6} {each.at}  {each.kind} {each.about}: {each.error}")
    if not found:
        warn("No task is set aside.")


def demo(
    host: Host = "127.0.0.1",
    port: Port = 8000,
    browser: Annotated[bool, typer.Option(help="Open the dashboard in a browser.")] = True,
) -> None:
    """Load an example project into a store of its own, and serve its dashboard."""
    from app.demo import load, working
    from app.settings import Settings

    with _passing_folder() as folder:
        # None of the operator's settings apply, so the demo cannot touch a real store, repository or inbox.
        own = {"data_dir": folder, "embeddings": "off"}
        defaults = {name: field.get_default() for name, field in Settings.model_fields.items()}
        with session.opened(session.load_settings(**(defaults | own))) as context:
            with session.progress() as stages:
                load(context, folder, stages)
            with working(context):
                # Its token opens only this store, which ends with the command.
                on_ready = _open if browser else lambda _: None
                run_server(context, host, port, with_worker=False, with_token=True, on_ready=on_ready)


def _end_all_the_same(dropped: "sys.UnraisableHookArgs") -> None:
    """Python drops the exception of a signal that meets a finalizer, and would go on."""
    if isinstance(dropped.exc_value, KeyboardInterrupt | SystemExit):
        threading.Timer(0.1, os.kill, (os.getpid(), signal.SIGTERM)).start()
    else:
        sys.__unraisablehook__(dropped)


@contextmanager
def _passing_folder() -> Iterator[Path]:
    """A folder that is removed however the command is asked to end."""
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    sys.unraisablehook = _end_all_the_same
    # The server ends in good order on SIGTERM alone. Under `nohup`, a hang-up stays ignored.
    if sys.platform != "win32" and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
        signal.signal(signal.SIGHUP, lambda *_: signal.raise_signal(signal.SIGTERM))
    folder = tempfile.mkdtemp(prefix="triagebox-demo-")
    try:
        yield Path(folder)
    finally:
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, signal.SIG_IGN)
        shutil.rmtree(folder, ignore_errors=True)


def _open(link: str) -> None:
    # Without a screen, Python would start a text browser in this very terminal.
    if sys.platform != "linux" or os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"):
        threading.Thread(target=webbrowser.open, args=(link,), daemon=True).start()
