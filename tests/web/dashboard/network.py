"""The real application on a real HTTP server, behind a network that a test can spoil."""

import asyncio
import socket
import threading
from contextlib import contextmanager

import uvicorn
from starlette.responses import PlainTextResponse

from app.web.application import create_app
from tests.harness import eventually


class Network:
    """Each change meets the next of `faults`, and after those `usual`. Each is the name of a method here."""

    def __init__(self, app):
        self.app, self.url = app, None
        self.faults, self.usual = [], "clear"
        self.arrived = self.passed = 0
        self.released = threading.Event()

    async def __call__(self, scope, receive, send):
        if scope["type"] != "http" or scope["method"] != "POST" or "/sign-" in scope["path"]:
            await self.app(scope, receive, send)
            return
        messages = [await receive()]
        while messages[-1].get("more_body"):
            messages.append(await receive())

        async def forward(answer):
            body = iter(messages)

            async def again():
                return next(body, None) or await receive()

            await self.app(dict(scope), again, answer)
            self.passed += 1

        self.arrived += 1
        await getattr(self, self.faults.pop(0) if self.faults else self.usual)(forward, send)

    async def clear(self, forward, send):
        await forward(send)

    async def slow(self, forward, send):
        await asyncio.sleep(0.4)
        await forward(send)

    async def hung(self, forward, send):
        """It arrives when the test says so, however long ago the browser gave up."""
        while not self.released.is_set():
            await asyncio.sleep(0.02)
        await forward(send)

    async def failed(self, _, send):
        await PlainTextResponse("Bad Gateway", 502)({"type": "http"}, None, send)

    async def answer_lost(self, forward, send):
        await forward(_nowhere)
        await self.failed(forward, send)

    async def doubled(self, forward, send):
        await asyncio.gather(forward(_nowhere), forward(send))


async def _nowhere(_):
    pass


@contextmanager
def served(context):
    network = Network(create_app(context))
    server = uvicorn.Server(uvicorn.Config(network, log_level="warning", timeout_graceful_shutdown=5))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        network.url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            eventually(lambda: server.started)
            yield network
        finally:
            network.released.set()
            server.should_exit = True
            thread.join()
