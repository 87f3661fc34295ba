"""The process that confined calls are forked from, so that they need not import their libraries each time.

It starts with a clean environment, and never sees a call's arguments. So a call inherits no secret, and nothing
from an earlier call. A module may have a function `warm_up`, which runs here once. The process for its next call is
then forked ahead of time and runs `warm_up` again, since a new process is slow until it has copied the memory it uses.
"""

import gc
import inspect
import os
import pickle
import select
import signal
import socket
import sys
import traceback
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from importlib import import_module
from multiprocessing.connection import Connection
from pkgutil import resolve_name
from typing import NoReturn

from shared.confinement import channel
from shared.confinement.entry import confine_process, find_means
from shared.confinement.own_memory import take_own_memory
from shared.errors import VoidError, convert_disk_full

_CALL_DESCRIPTOR = 3
_PAUSE_SECONDS = 0.1
_OBJECTS_BETWEEN_COLLECTIONS = 100_000


class _WaitingProcess:
    """A child that has seen no call yet. It exits if `close` is called before `begin_call`."""

    def __init__(self, module: str, *, warm: bool) -> None:
        self.module = module
        self._socket, theirs = socket.socketpair()
        with theirs:
            self.pid = os.fork()
            if not self.pid:
                _run_call(theirs.fileno(), _load_module(module) if warm else None)
        with suppress(OSError):
            os.setpgid(self.pid, self.pid)

    def begin_call(self, descriptor: int) -> None:
        with suppress(ConnectionError):  # The caller finds out that it has died.
            socket.send_fds(self._socket, [b"."], [descriptor])
        os.close(descriptor)
        self.close()

    def close(self) -> None:
        self._socket.close()


def _serve_requests(control: socket.socket, idle_seconds: float) -> None:
    """Answer `start MODULE` with a process id, `status ID` with how it ended, and `load MODULE` and `end ID` with 0."""
    running: set[int] = set()
    ended: set[int] = set()
    spare: _WaitingProcess | None = None
    try:
        while select.select([control], [], [], None if running else idle_seconds)[0]:
            request, descriptors, *_ = socket.recv_fds(control, 1024, 1)
            ended = {each for each in ended if not os.waitpid(each, os.WNOHANG)[0]}
            match request.decode().split():
                case ["load", module]:
                    answer = 0
                case ["start", module]:
                    _load_module(module)
                    if spare and spare.module != module:
                        spare.close()
                        ended.add(spare.pid)
                        spare = None
                    process, spare = spare or _WaitingProcess(module, warm=False), None
                    process.begin_call(descriptors[0])
                    running.add(answer := process.pid)
                case ["status", number]:
                    _kill_group(int(number))
                    found = os.waitid(os.P_PID, int(number), os.WEXITED | os.WNOWAIT)
                    assert found is not None
                    answer = found.si_status if found.si_code == os.CLD_EXITED else -found.si_status
                case ["end", number]:
                    _kill_group(int(number))
                    running.remove(int(number))
                    ended.add(int(number))
                    answer = 0
                case _:
                    return
            control.send(b"%d" % answer)
            if running or spare or not _load_module(module):
                continue
            # The worker needs the processor first, to store the result.
            if not select.select([control], [], [], _PAUSE_SECONDS)[0]:
                spare = _WaitingProcess(module, warm=True)
    finally:
        for each in running:
            _kill_group(each)


def _kill_group(leader: int) -> None:
    with suppress(ProcessLookupError):
        os.killpg(leader, signal.SIGKILL)


@cache
def _load_module(name: str) -> Callable[[], None] | None:
    """Import a module and warm it up. Return its `warm_up`, if it has one."""
    warm_up = None
    with suppress(Exception):  # The call meets the same error, and reports it.
        if warm_up := getattr(import_module(name), "warm_up", None):
            warm_up()
    gc.freeze()  # A collection in the child would copy every page that holds an object.
    return warm_up


def _wait_for_call(descriptor: int, warm_up: Callable[[], None] | None) -> Connection:
    """Close all that the child has inherited, and return the connection to its caller."""
    waiting = socket.socket(fileno=os.dup2(descriptor, _CALL_DESCRIPTOR))
    for standard in range(3):
        os.dup2(os.open(os.devnull, os.O_RDWR), standard)
    os.closerange(_CALL_DESCRIPTOR + 1, os.sysconf("SC_OPEN_MAX"))
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    with suppress(Exception):
        if warm_up:
            take_own_memory()
            warm_up()
    if not (received := socket.recv_fds(waiting, 1, 1)[1]):
        os._exit(0)
    os.dup2(received[0], waiting.detach(), inheritable=False)
    os.close(received[0])
    return Connection(_CALL_DESCRIPTOR)


def _run_call(descriptor: int, warm_up: Callable[[], None] | None) -> NoReturn:
    try:
        channel.to_worker = worker = _wait_for_call(descriptor, warm_up)
        policy, name, arguments = worker.recv()
        confine_process(policy, find_means())
        args, kwargs = pickle.loads(arguments)
        result = resolve_name(name)(*args, **kwargs)
        for value in result if inspect.isgenerator(result) else [result]:
            channel.send_message("value", value)
        channel.send_message("done", None)
    except Exception as raised:
        if isinstance(error := convert_disk_full(raised), VoidError):
            kinds = [kind.__name__ for kind in type(error).__mro__]
            channel.send_message("refusal", [kinds, error.message, error.code])
        else:
            channel.send_message("fault", [f"{type(error).__name__}: {error}", traceback.format_exc()])
    finally:
        os._exit(0)


if __name__ == "__main__":
    find_means()
    with suppress(ConnectionError):
        _serve_requests(socket.socket(fileno=sys.stdin.fileno()), float(sys.argv[1]))
    os._exit(0)
