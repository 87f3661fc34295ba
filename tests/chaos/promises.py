"""What must hold whatever the faults. Each check yields its breaches."""

import random
import re
import time
from collections import Counter

from tests.chaos.lab import PATIENCE_S, TICK_S, TICKER
from tests.support.api import items, ok

# A second result could overwrite the first without a trace, so triggers note each one that commits.
_WITNESS = f"""
CREATE SCHEMA chaos;
CREATE TABLE chaos.seen (what text, about text, at timestamptz DEFAULT now());
CREATE FUNCTION chaos.see() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER AS $$
    BEGIN INSERT INTO chaos.seen VALUES (TG_NAME, to_jsonb(NEW) ->> TG_ARGV[0]); RETURN NULL; END $$;
CREATE TRIGGER download AFTER INSERT ON snapshots FOR EACH ROW EXECUTE FUNCTION chaos.see('ref_id');
CREATE TRIGGER reading AFTER UPDATE OF read_at ON refs FOR EACH ROW
    WHEN (NEW.read_at IS NOT NULL) EXECUTE FUNCTION chaos.see('id');
CREATE TRIGGER summary AFTER UPDATE OF summary_model ON refs FOR EACH ROW
    WHEN (NEW.summary_model IS NOT NULL) EXECUTE FUNCTION chaos.see('id');
CREATE TRIGGER ending AFTER UPDATE ON executions FOR EACH ROW
    WHEN (NEW.status <> OLD.status AND NEW.status NOT IN ('queued', 'running')) EXECUTE FUNCTION chaos.see('id');
CREATE TRIGGER pictures AFTER UPDATE OF pictures_state ON snapshots FOR EACH ROW
    WHEN (NEW.pictures_state = 'done') EXECUTE FUNCTION chaos.see('id');
CREATE TRIGGER lettering AFTER UPDATE OF text ON pictures FOR EACH ROW
    WHEN (NEW.role = 'article') EXECUTE FUNCTION chaos.see('sha256');
CREATE TRIGGER tick AFTER INSERT ON pgmq.q_tick_{TICKER.replace("-", "_")} FOR EACH ROW
    EXECUTE FUNCTION chaos.see('msg_id');
CREATE TRIGGER firing AFTER UPDATE ON schedules FOR EACH ROW
    WHEN (NEW.function = '{TICKER}') EXECUTE FUNCTION chaos.see('function');
"""
_TICKS = "('tick', 'firing')"


class Promises:
    def __init__(self, lab, load):
        self._lab, self._load, self._owner = lab, load, load.clients[0]
        with lab.postgres.connect() as db:
            db.execute(_WITNESS)

    def judge(self):
        """Call once the faults have ended."""
        return {
            "It recovers unaided": list(self._recovers()),
            "Nothing acknowledged is lost": [
                *self._captures_stand(),
                *self._edits_stand(),
                *self._decisions_stand(),
            ],
            "No command runs twice": list(self._commands_ran_once()),
            "A file edit is whole, and its status is true": list(self._file_edits_are_true()),
            **{activity.PROMISE: list(activity.breaches()) for activity in self._load.activities.values()},
            "No cron tick doubles": list(self._ticks_fired_once()),
            "No job commits a second result": list(self._results_came_once()),
            "A fault is never answered as a bug": self._load.wrong_answers,
        }

    def figures(self):
        load = self._load
        return {
            "Captures": len(load.captures),
            "URLs that were fetched again": sum(count > 1 for count in load.fetches.values()),
            "Edits": len(load.edits),
            "Commands": dict(Counter(self._column("SELECT status FROM executions"))),
            "File edits": dict(Counter(self._column("SELECT status FROM file_edits"))),
            **{
                name: figure
                for activity in load.activities.values()
                for name, figure in activity.figures().items()
            },
            "Probes": self._column("SELECT count(*) FROM samples")[0],
            "Cron ticks": self._column("SELECT count(*) FROM chaos.seen WHERE what = 'firing'")[0],
            "HTTP answers": dict(sorted(load.answers.items())),
            "Seconds to recover": round(self._recovery_s),
        }

    def _column(self, sql, **params):
        with self._lab.postgres.connect() as db:
            return db.column(sql, **params)

    def _recovers(self):
        began, since, dice = time.monotonic(), self._column("SELECT now()")[0], random.Random(0)
        self._lab.await_health()
        fresh = self._load.command(dice, wanted=True)
        edit = self._load.edit_files(dice)
        for activity in self._load.activities.values():
            activity.work(dice)
        if not (self._load.capture(dice, "file") and fresh and fresh.decided and edit and edit.decided):
            yield "New work was refused."
        while (undone := list(self._undone(since))) and time.monotonic() < began + PATIENCE_S:
            time.sleep(1)
        self._recovery_s = time.monotonic() - began
        yield from undone
        yield from self._column("SELECT format('A %%s job died: %%s', queue, error) FROM dead_letters")
        if fresh and (status := self._execution(fresh)["status"]) != "succeeded":
            yield f"A command after the last fault ended as {status}."
        if edit and (status := self._file_edit(edit)["status"]) != "applied":
            yield f"A file edit after the last fault ended as {status}."

    def _undone(self, since):
        summary = ok(self._owner.get("/api/jobs/summary"))
        if summary["pending"] or summary["running"]:
            yield f"Jobs are left: {items(self._owner, 'jobs')}"
        yield from self._column(
            """SELECT format('Check %%s is not probed.', name) FROM checks WHERE id = ANY(%(ids)s::uuid[])
               AND NOT EXISTS (SELECT FROM samples WHERE number = checks.number AND up AND at > %(since)s)""",
            ids=self._load.checks,
            since=since,
        )
        if len(self._column("SELECT at FROM chaos.seen WHERE what = 'tick' AND at > %(at)s", at=since)) < 2:
            yield "Cron has stopped."
        for activity in self._load.activities.values():
            yield from activity.undone()

    def _captures_stand(self):
        for number, capture in enumerate(self._load.captures):
            client, path = self._load.clients[number % 2], f"/api/refs/{capture.id}"
            ref = client.get(path).json()
            if (ref.get("status"), ref.get("summary_kind"), ref.get("error")) != ("enriched", "model", None):
                yield f"Capture {capture.word} is {ref.get('status')}, {ref.get('summary_kind')}: {ref.get('error')}"
            elif capture.original and client.get(f"{path}/file").content != capture.original:
                yield f"The file of capture {capture.word} is not what was sent."
            elif capture.id not in [
                hit["id"] for hit in items(client, "search", q=capture.word, mode="text")
            ]:
                yield f"Capture {capture.word} is not found by search."

    def _edits_stand(self):
        pages = {edit.page for edit in self._load.edits}
        lines = {page: ok(self._owner.get(f"/api/pages/{page}"))["body_md"].splitlines() for page in pages}
        for edit in self._load.edits:
            # Each revision adds one line, so a line's place is its revision.
            if lines[edit.page][edit.revision - 1 : edit.revision] != [edit.line]:
                yield f"Revision {edit.revision} of page {edit.page} has lost {edit.line}."
        if not pages:
            yield "No edit was acknowledged at all."

    def _execution(self, command):
        reply = self._owner.get(f"/api/executions/{command.id}")
        return reply.json() if reply.is_success else {"status": "missing"}

    def _decisions_stand(self):
        runs = self._runs()
        for command in self._load.commands:
            execution = self._execution(command)
            status, allowed = execution["status"], [] if command.decided else ["awaiting_approval"]
            allowed += ["succeeded", "interrupted"] if command.wanted else ["denied"]
            # A pause can outlast the time that connecting may take.
            timed_out = re.search(
                r"It was not run\. Could not reach .*(time|answer)", execution.get("error") or ""
            )
            allowed += ["failed"] if command.wanted and timed_out and not runs[command.word] else []
            if status not in allowed:
                yield f"Command {command.word} is {status}: {execution.get('error')}"
            elif status == "succeeded" and (runs[command.word], execution["output"]) != (
                1,
                f"{command.word}\n",
            ):
                yield f"Command {command.word} ran {runs[command.word]} times, and said {execution['output']!r}."
            elif status in ("denied", "awaiting_approval") and runs[command.word]:
                yield f"Command {command.word} ran without approval."

    def _file_edit(self, edit):
        return ok(self._owner.get(f"/api/file-edits/{edit.id}"))

    def _file_edits_are_true(self):
        work = self._lab.sshd.work
        for edit in self._load.file_edits:
            found = self._file_edit(edit)
            status, texts = found["status"], {path.read_text() for path in work.glob(f"{edit.word}.*")}
            allowed = ["applied", "rolled_back", "failed", *([] if edit.decided else ["awaiting_approval"])]
            if status not in allowed or texts != {f"state = {'new' if status == 'applied' else 'old'}\n"}:
                yield f"Edit {edit.word} is {status} ({found['error']}), and its files say {texts}."
        yield from (f"{path.name} was left behind." for path in work.glob(".void-*"))
        yield from (f"{name} was once read as {text!r}." for name, text in self._load.torn_files)

    def _runs(self):
        path = self._lab.sshd.work / "runs"
        return Counter(path.read_text().split() if path.exists() else [])

    def _commands_ran_once(self):
        yield from (f"Command {word} ran {count} times." for word, count in self._runs().items() if count > 1)
        yield from (f"Both runtimes decided {each.word}." for each in self._load.commands if each.decided > 1)

    def _ticks_fired_once(self):
        yield from self._column(
            f"""SELECT format('%%s × %%s at %%s', count(*), what, min(at)) FROM chaos.seen WHERE what IN {_TICKS}
                GROUP BY what, floor(extract(epoch FROM at) / {TICK_S}) HAVING count(*) > 1"""
        )

    def _results_came_once(self):
        yield from self._column(
            f"""SELECT format('%%s × %%s of %%s', count(*), what, about) FROM chaos.seen
                WHERE what NOT IN {_TICKS} GROUP BY what, about HAVING count(*) > 1"""
        )
        yield from self._column(
            "SELECT format('A probe at %%s is stored twice.', at) FROM samples GROUP BY number, at HAVING count(*) > 1"
        )
        if not any(self._load.fetches[word] > 1 for word in self._load.held):
            yield "No paused worker lost its job to the other runtime, so this was not put to the test."
