"""`triagebox demo`."""

import os
import sys
import tempfile
import threading
import webbrowser
from pathlib import Path
from typing import Annotated

import typer

from app.cli import session
from app.cli.serving import Host, Port, run_server


def demo(
    host: Host = "127.0.0.1",
    port: Port = 8000,
    browser: Annotated[bool, typer.Option(help="Open the dashboard in a browser.")] = True,
) -> None:
    """Load an example project into a store of its own, and serve its dashboard."""
    from app.demo import load, working
    from app.settings import Settings

    with tempfile.TemporaryDirectory(prefix="triagebox-demo-") as folder:
        # None of the operator's settings apply, so the demo cannot touch a real store, repository or inbox.
        own = {"data_dir": Path(folder), "embeddings": "off"}
        defaults = {name: field.get_default() for name, field in Settings.model_fields.items()}
        with session.opened(session.load_settings(**(defaults | own))) as context:
            with session.progress() as stages:
                load(context, Path(folder), stages)
            with working(context):
                # Its token opens only this store, which ends with the command.
                on_ready = _open if browser else lambda _: None
                run_server(context, host, port, with_worker=False, with_token=True, on_ready=on_ready)


def _open(link: str) -> None:
    # Without a screen, Python would start a text browser in this very terminal.
    if sys.platform != "linux" or os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"):
        threading.Thread(target=webbrowser.open, args=(link,), daemon=True).start()
