"""The embedded home: the same handlers as on AWS, in one process."""

import asyncio
import json
import logging
import socket
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path

from aiohttp import web
from aiohttp.http import HttpProcessingError

from syncline.embedded.directory import Directory
from syncline.embedded.events import queue_event, stream_event
from syncline.embedded.gateway import Gateway
from syncline.handlers.feed import FeedHandler
from syncline.handlers.live import LiveHandler
from syncline.handlers.rest import RestHandler
from syncline.handlers.routes import sync  # noqa: F401 (it is slow to load, and no push should wait)
from syncline.handlers.telemetry import report_fault, traced
from syncline.handlers.worker import WorkerHandler
from syncline.service.accounts.unclaimed import Unclaimed
from syncline.service.settings import Settings
from syncline.store.ports import Clock
from syncline.system.lock import exclusive

_HANDLER_THREADS = 32
_WORKER_THREADS = 2
_SWEEP_SECONDS = 3600


def _without_blame(record: logging.LogRecord) -> bool:
    """A request that is not HTTP gets its 400. That is no fault of ours, so it leaves no traceback."""
    if record.exc_info and isinstance(record.exc_info[1], HttpProcessingError):
        record.levelno, record.levelname, record.exc_info = logging.WARNING, "WARNING", None
    return True


logging.getLogger(__name__).addFilter(_without_blame)


class Server(ExitStack):
    """Holds a data directory until it is closed."""

    def __init__(self, data: Path, settings: Settings, clock: Clock = time) -> None:
        super().__init__()
        data.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.enter_context(
            exclusive(data / "lock", f"Another server is using {data}. Stop it, or pass --data.")
        )
        self._data = Directory(data, settings, clock)
        self.callback(self._data.close)
        self.core = self._data.core

    def start(self, listener: socket.socket) -> None:
        """Serve in the background."""
        feed, worker = traced(FeedHandler(self.core)), traced(WorkerHandler(self.core))

        def on_commit(number: int, image: str) -> bool:
            return not feed(stream_event(number, json.loads(image)), None)["batchItemFailures"]

        def on_job(number: int, body: str) -> bool:
            return not worker(queue_event(number, body), None)["batchItemFailures"]

        self._in_thread(lambda: self._data.table.stream.consume(on_commit), self._data.table.stream.stop)
        for _ in range(_WORKER_THREADS):
            self._in_thread(lambda: self._data.queue.consume(on_job), self._data.queue.stop)
        stopping = threading.Event()
        self._in_thread(lambda: self._sweep(stopping), stopping.set)
        self.enter_context(self._gateway(listener))

    @contextmanager
    def _gateway(self, listener: socket.socket) -> Iterator[None]:
        loop = asyncio.new_event_loop()
        self._in_thread(loop.run_forever, lambda: loop.call_soon_threadsafe(loop.stop))
        with ThreadPoolExecutor(_HANDLER_THREADS) as pool:
            handlers = traced(LiveHandler(self.core)), traced(RestHandler(self.core))
            gateway = Gateway(self.core.settings, self._data.sockets, self._data.blobs, *handlers, pool)
            # Our own logger, which leaves out what a broken request's error would quote of it.
            runner = web.AppRunner(
                gateway.application(),
                logger=logging.getLogger(__name__),
                access_log=None,
                shutdown_timeout=3,
                read_bufsize=2**20,
            )
            asyncio.run_coroutine_threadsafe(runner.setup(), loop).result()
            asyncio.run_coroutine_threadsafe(web.SockSite(runner, listener).start(), loop).result()
            try:
                yield
            finally:
                asyncio.run_coroutine_threadsafe(runner.cleanup(), loop).result()

    def _in_thread(self, run: Callable[[], None], stop: Callable[[], object]) -> None:
        thread = threading.Thread(target=run, daemon=True)
        thread.start()
        self.callback(thread.join)
        self.callback(stop)

    def _sweep(self, stopping: threading.Event) -> None:
        """What the table's time to live and the bucket's rule do on AWS."""
        while True:
            try:
                self._data.table.sweep()
                self._data.blobs.sweep()
                Unclaimed(self.core).expire()
            except Exception as error:
                report_fault(error, "sweep")
            if stopping.wait(_SWEEP_SECONDS):
                return
