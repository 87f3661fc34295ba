"""Migrates, then runs a template's functions until it is told to stop."""

import asyncio
import logging
import socket
import sys
from contextlib import ExitStack
from pathlib import Path

import uvicorn

from infra import address, readiness, selection
from infra.migrate import migrate
from infra.processes import exit_on_stop_signal
from infra.watchdog import NOTIFIERS_CHANGED, running_watchdog
from shared import memory, watches
from shared.db import database_url, pool
from shared.errors import VoidError
from triggers import logs, template
from triggers.dispatcher import running_dispatcher
from triggers.gateway import Gateway
from triggers.telemetry import with_telemetry
from triggers.watch import running_folder_watcher

_GRACE_S = 3

log = logging.getLogger("infra.serve")


def serve(template_path: Path, listener: socket.socket) -> None:
    functions = template.load(template_path)
    chosen = selection.select_functions(functions)
    if applied := migrate(database_url(), functions):
        log.info("Migrated the database to %s", applied[-1])
    try:
        with ExitStack() as stack:
            callbacks = {}
            # Runtimes for jobs come and go. Each would read the watched folders again, and repeat the alerts.
            if selection.serves_http():
                callbacks[watches.NOTICE] = stack.enter_context(running_folder_watcher())
                callbacks[NOTIFIERS_CHANGED] = stack.enter_context(running_watchdog())
            stack.enter_context(running_dispatcher(chosen.workers, callbacks))
            address.listen(listener)
            # Not `asyncio.run`, which waits for threads: a model download would hold up a stop.
            asyncio.new_event_loop().run_until_complete(_run_gateway(Gateway(chosen.http), listener))
    finally:
        if pool.cache_info().currsize:
            pool().close(timeout=1)


class _GatewayServer(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, gateway: Gateway) -> None:
        super().__init__(config)
        self._gateway = gateway

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self._gateway.end_streams()
        await super().shutdown(sockets)


async def _warm_up(gateway: Gateway) -> None:
    await gateway.warm_up()
    memory.freeze_loaded_code()


async def _run_gateway(gateway: Gateway, listener: socket.socket) -> None:
    config = uvicorn.Config(
        with_telemetry(gateway),
        interface="asgi3",
        lifespan="off",
        ws="none",
        log_config=None,
        access_log=False,
        server_header=False,
        # Longer than clients keep theirs, or a request now and then meets a closing connection.
        timeout_keep_alive=120,
        timeout_graceful_shutdown=_GRACE_S,
    )
    warming = asyncio.create_task(_warm_up(gateway))
    readiness.announce_ready(listener)
    await _GatewayServer(config, gateway).serve([listener])
    warming.cancel()


if __name__ == "__main__":
    # The process that `void up --reload` replaces at each change.
    logs.configure("void")
    try:
        with exit_on_stop_signal():
            serve(Path(sys.argv[1]), socket.socket(fileno=int(sys.argv[2])))
    except VoidError as error:
        sys.exit(error.message)
