"""Plays a bad edit, and then the same outage twice. It only breaks things, and says where to look."""

import asyncio
import sys
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any, TypeVar

from functions.execution.models.values import UNFINISHED
from infra.cli.client import VoidClient, show
from infra.demo import sample
from infra.demo.lab import DemoLab

T = TypeVar("T")

_POLL_EVERY_S = 0.4


async def run_demo(void: VoidClient, pause: bool) -> None:
    lab, key = DemoLab(), void.post("/api/hosts/key")
    await lab.start(key["authorized_keys_line"])
    with ExitStack() as stack:
        sample_data = sample.load_sample_data(void, lab, key["key"])
        ids = await asyncio.to_thread(stack.enter_context, sample_data)
        story = _DemoStory(void, lab, ids, pause)
        await asyncio.gather(story.play_steps(), story.show_alerts())


class _DemoStory:
    def __init__(self, void: VoidClient, lab: DemoLab, ids: dict[str, str], pause: bool) -> None:
        self._void, self._lab, self._pause = void, lab, pause
        self._database, self._proxy = ids["postgresql"], ids["nginx"]
        self._service = lab.units["postgresql"]
        self._alerts: list[str] = []

    async def play_steps(self) -> None:
        void = self._void
        await self._wait_until_well(self._database, self._proxy)
        await _poll_until(lambda: void.get(f"/api/resources/{self._proxy}/recording")["looked_at"])
        show("1. A pretend host runs Postgres, three apps and a proxy. See them:")
        show(f"   {void.url}{void.post('/login-links')['path']}?next=/valley")
        await self._play_bad_edit()
        await self._play_repeated_outage()
        show("\nThat is the loop. Look around for as long as you like; Ctrl-C ends the demo.")

    async def _play_bad_edit(self) -> None:
        await self._announce(
            "break the proxy", "2. Someone mistypes a port in nginx, and then edits another file."
        )
        self._lab.mistype_port()
        brief = await self._wait_for_alert(self._proxy)
        show(f"   Void has found the edit. Send its fix from the brief, and approve the diff:\n   {brief}")
        await _poll_until(self._is_proxy_mended)
        show(f"\n3. The proxy works again. The timeline has every change:\n   {self._void.url}/changes")

    async def _play_repeated_outage(self) -> None:
        void = self._void
        brief = await self._kill_database(
            "4. Postgres runs out of memory. Three services fail, and one alert goes out."
        )
        show(f"   The brief names the cause, and the passage of the runbook:\n   {brief}")
        agent = void.post("/api/routines/fixes/run")["agent_name"]
        show(f"\n5. {agent}, an agent, proposes a restart. Approve it in the brief, or under Review:")
        show(f"   {void.url}/inbox")
        await self._wait_for_decision()
        await self._wait_for_recovery()
        show("\n6. It ran over SSH, and the checks pass again. Void remembers, and drafts a runbook note:")
        show(f"   {void.url}/inbox")
        void.post("/api/routines/morning/run")

        brief = await self._kill_database("7. It happens again.")
        show(f"   This time the brief offers that fix, in one click:\n   {brief}")
        await self._wait_for_recovery()

    async def show_alerts(self) -> None:
        while alert := await self._lab.alerts.get():
            body = alert["message"].partition("\n\n")[0].replace("\n", "\n     │ ")
            show(f"     ┌ Your phone: {alert['title']}\n     │ {body}")
            self._alerts.append(alert["message"])

    def _fetch_brief(self, resource: str) -> Any:
        return self._void.get(f"/api/resources/{resource}/brief")

    async def _wait_until_well(self, *resources: str) -> None:
        await _poll_until(lambda: all(self._fetch_brief(it)["state"] == "well" for it in resources))

    def _is_proxy_mended(self) -> bool:
        """An edit that is still watching the checks would take the next outage for its own doing, and roll back."""
        is_well = self._fetch_brief(self._proxy)["state"] == "well"
        return is_well and not self._void.get("/api/file-edits", status="running")["total"]

    async def _announce(self, action: str, words: str) -> None:
        if self._pause:
            show(f"\nPress Enter to {action}.")
            await _wait_for_enter()
        show(f"\n{words}")

    async def _kill_database(self, words: str) -> str:
        await self._announce("stop Postgres", words)
        self._lab.kill_database()
        return await self._wait_for_alert(self._database)

    async def _wait_for_alert(self, resource: str) -> str:
        """Return the address of the brief, once the alert has come and the cause is known."""
        signal = await _poll_until(lambda: self._fetch_brief(resource)["signal"])
        await _poll_until(lambda: not self._fetch_brief(resource)["investigating"])
        path = f"/signals/{signal['id']}/brief"
        await _poll_until(lambda: any(path in alert for alert in self._alerts))
        return self._void.url + path

    async def _wait_for_decision(self) -> None:
        def is_over() -> bool:
            asked = self._void.get("/api/executions", target=self._database)["items"]
            return any(execution["status"] not in UNFINISHED for execution in asked)

        await _poll_until(is_over)
        if not self._service.running.is_set():
            show("   Postgres is still down. The brief has the runbook's command, to try yourself.")

    async def _wait_for_recovery(self) -> None:
        await self._service.running.wait()
        await _poll_until(
            lambda: (brief := self._fetch_brief(self._database))["state"] == "well" and brief["past_fixes"]
        )


async def _poll_until(found: Callable[[], T]) -> T:
    while not (value := await asyncio.to_thread(found)):
        await asyncio.sleep(_POLL_EVERY_S)
    return value


async def _wait_for_enter() -> None:
    # Not `input` in a thread, which Ctrl-C could not end.
    loop, pressed = asyncio.get_running_loop(), asyncio.Event()
    loop.add_reader(sys.stdin, pressed.set)
    try:
        await pressed.wait()
        sys.stdin.readline()
    finally:
        loop.remove_reader(sys.stdin)
