"""Claude Code's saved conversations. The lines are written here, after public descriptions of the format."""

import json
import shutil
from itertools import count
from pathlib import Path

import pytest

from functions.imports.claude_code import transcripts, upload
from functions.imports.claude_code.sessions import read_session
from functions.imports.claude_code.stated_secrets import find_stated_secrets
from shared.errors import VoidError
from tests.support.api import delete, found, items, ok, read, refused, titles
from tests.support.lab.recording import database_text
from tests.support.wikis import counts, remarks

SESSION = "0b1f6c1e-7a52-4c0e-9d7b-3f2a8e6d5c41"
FROM_A_FILE, SAID, OF_A_TOOL = "Zk4" + "plum-tree9", "tr0ub" + "4dor", "s3cr" + "et-of-tool"
KEY_BODY = "b3BlbnNzaC1rZXktdjEAAAAABG5vbmUAAAAEbm9uZQAAAAAAAAABAAAAMwAAAAtzc2gtZW"
KEY = "\n".join(
    ["-----BEGIN OPENSSH " + "PRIVATE KEY-----", *[KEY_BODY] * 80, "-----END OPENSSH PRIVATE KEY-----"]
)
SECRETS = (FROM_A_FILE, SAID, OF_A_TOOL, KEY_BODY[:30], "sunflower")
_numbers = count()


def line(kind, content, **more):
    number = next(_numbers)
    return {
        **{"parentUuid": f"u{number - 1}", "isSidechain": False, "userType": "external", "version": "2.1.0"},
        **{"cwd": "/home/sam/homelab", "sessionId": SESSION, "gitBranch": "main", "type": kind},
        **{"message": {"role": kind, "content": content}, "uuid": f"u{number}"},
        "timestamp": "2025-03-04T09:30:00.000Z",
    } | more


def says(text, **more):
    return line("assistant", [{"type": "text", "text": text}], **more)


def uses(tool, output, is_error=False, **arguments):
    call = f"toolu_{next(_numbers)}"
    result = {"type": "tool_result", "tool_use_id": call, "content": output, "is_error": is_error}
    return [
        line("assistant", [{"type": "tool_use", "id": call, "name": tool, "input": arguments}]),
        line("user", [result], toolUseResult={"stdout": output}),
    ]


SCRUB = [
    {"type": "summary", "summary": "Another conversation", "leafUuid": "elsewhere"},
    {"type": "file-history-snapshot", "messageId": "u0", "snapshot": {}},
    line("user", "<local-command-caveat>Caveat.</local-command-caveat>", isMeta=True),
    line("user", "<command-name>/model</command-name>\n<command-message>model</command-message>"),
    line("user", "Why is the café's scrub slow?<system-reminder>Be brief.</system-reminder>"),
    line("assistant", [{"type": "thinking", "thinking": "Perhaps a disk.", "signature": "abc"}]),
    says("I will look at the pool."),
    *uses("Bash", "\n".join(f"\x1b[1mrow {n}\x1b[0m" for n in range(500)), command="zpool status"),
    *uses("Read", "     1→options zfs", file_path="/etc/modprobe.d/zfs.conf"),
    *uses("Edit", "No such text.", is_error=True, file_path="/etc/fstab", old_string="a", new_string="b"),
    line("user", "A subagent's own prompt.", isSidechain=True),
    *uses("Task", [{"type": "text", "text": "One disk is shingled."}], description="Compare disks"),
    line("attachment", None, attachment={"type": "queued_command", "prompt": "Mind the spare."}),
    line("user", "<bash-input>uptime</bash-input>"),
    line("user", "<bash-stdout>up 3 days</bash-stdout><bash-stderr></bash-stderr>"),
    line("user", "The story so far.", isCompactSummary=True),
    says("Replace it:\n```sh\nzpool replace tank sdb"),
    {"type": "a-future-type", "sessionId": SESSION},
]
LEAKY = [
    line("user", f"The password for the NAS is {SAID}. Is its token `GITEA_TOKEN`?\n{KEY}"),
    *uses("Read", f"     1→USER=immich\n     2→DB_PASSWORD={FROM_A_FILE}\n", file_path=".env"),
    *uses("mcp__nas__login", f"Signed in with {OF_A_TOOL}", password=OF_A_TOOL),
    *uses("Bash", KEY, command=f"./unlock {SAID}; cat id_ed25519"),
    line("user", "The router's password is sunflower, by the way."),
    says("I signed in with sunflower."),
    says(f"The database takes {FROM_A_FILE}, as I thought."),
    {"type": "ai-title", "aiTitle": f"Sign in with {SAID}", "sessionId": SESSION},
]


def write_session(folder, lines, name=f"projects/-home-sam-homelab/{SESSION}.jsonl", encoding="utf-8"):
    (path := folder / name).parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(it, ensure_ascii=False) + "\n" for it in lines), encoding)
    return path


def transcript_of(folder, lines, **options):
    return transcripts.write_transcript(read_session(write_session(folder, lines, **options)))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_turns_are_whole_and_the_tools_are_short(tmp_path, encoding):
    transcript = transcript_of(tmp_path, [*SCRUB, SCRUB[4]], encoding=encoding)
    assert transcript.title == "Why is the café's scrub slow?"
    assert transcript.text.split("\n\n") == [
        "A conversation with Claude Code in `/home/sam/homelab`, on the branch `main`, "
        f"begun 2025-03-04 09:30 UTC. Its id is `{SESSION}`.",
        *("## You", "/model", "Why is the café's scrub slow?", "## Claude", "I will look at the pool."),
        "```text\n$ zpool status\n  row 0\n  row 1\n  row 2\n  row 3\n  row 4\n  row 5\n  …\n"
        "Read /etc/modprobe.d/zfs.conf\nEdit /etc/fstab\n  Failed: No such text.\n```",
        *("**A subagent reports:**", "One disk is shingled."),
        *("## You", "Mind the spare.", "```text\n$ uptime\n  up 3 days\n```"),
        *("## Claude", "Replace it:\n```sh\nzpool replace tank sdb\n```"),
    ]


def test_the_title_that_the_user_gave_comes_before_claudes(tmp_path):
    summary = {"type": "summary", "summary": "Summed up", "leafUuid": SCRUB[4]["uuid"]}
    made, given = {"type": "ai-title", "aiTitle": "Made"}, {"type": "custom-title", "customTitle": "Given"}
    choices = ([summary], [made, summary], [given, made])
    assert [transcript_of(tmp_path, SCRUB + it).title for it in choices] == ["Summed up", "Made", "Given"]


def test_a_conversation_that_is_too_long_loses_its_tools_and_then_its_middle(tmp_path, monkeypatch):
    whole = transcript_of(tmp_path, SCRUB).text
    monkeypatch.setattr(transcripts, "BODY_LENGTH", len(whole) - 1)
    assert "row 1" not in (text := transcript_of(tmp_path, SCRUB).text) and transcripts.CUT not in text
    monkeypatch.setattr(transcripts, "BODY_LENGTH", 200)
    assert transcripts.CUT in (text := transcript_of(tmp_path, SCRUB).text) and "zpool replace" in text


def test_each_conversation_is_one_reference_which_grows_with_it(owner, bring, tmp_path):
    path = write_session(home := tmp_path / ".claude", SCRUB)
    older = shutil.copy(path, tmp_path / "older.jsonl")
    other = [line("user", "Set up DNS", sessionId="2", cwd="C:\\Users\\sam\\network")]
    write_session(home, other, "projects/C--Users-sam-network/2.jsonl")
    write_session(
        home, [line("user", "Warm up", isSidechain=True)], "projects/-home-sam-homelab/agent-1.jsonl"
    )
    write_session(home, [{"display": "Set up DNS"}], "history.jsonl")

    assert (counts(bring("claude-code", home, "--dry-run")), items(owner, "refs")) == ((2, 0, 0, 0), [])
    assert counts(bring("claude-code", home)) == (2, 0, 0, 0)
    assert counts(bring("claude-code", home / "projects")) == (0, 0, 2, 0)
    [hit] = items(owner, "search", q="shingled", mode="text")
    ref = read(owner, "refs", hit)
    assert (ref["created_at"][:16], ref["tags"]) == ("2025-03-04T09:30", ["claude code"])
    assert read(owner, "projects", {"id": ref["project_id"]})["name"] == "homelab"
    assert sorted(titles(owner, "projects")) == ["homelab", "network"]

    title = {"type": "custom-title", "customTitle": "Slow scrub", "sessionId": SESSION}
    write_session(home, [*SCRUB, says("The resilver is over.", timestamp="2025-03-05T08:00:00Z"), title])
    assert counts(bring("claude-code", path)) == (0, 1, 0, 0)
    assert list(remarks(bring("claude-code", older)).values()) == [
        "Void has a later copy of this conversation"
    ]
    assert (found(owner, "resilver"), len(items(owner, "refs"))) == (["Slow scrub"], 2)

    delete(owner, "refs", ref)
    assert (counts(bring("claude-code", home)), titles(owner, "refs")) == ((0, 0, 1, 1), ["Set up DNS"])


def test_a_cut_line_loses_nothing_else_and_is_read_once_it_is_whole(owner, bring, tmp_path):
    whole = (path := write_session(tmp_path, [*SCRUB, says("Resilvered at the café")])).read_bytes()
    path.write_bytes(whole[: whole.rindex("é".encode()) + 1])
    [warning] = remarks(bring("claude-code", path), "warnings").values()
    assert warning.startswith(f"line {len(SCRUB) + 1} is cut off")
    assert (len(found(owner, "tank")), found(owner, "resilvered")) == (1, [])
    path.write_bytes(whole)
    assert (counts(bring("claude-code", path)), len(found(owner, "resilvered"))) == ((0, 1, 0, 0), 1)


@pytest.mark.parametrize("way", ["command", "upload"])
def test_no_secret_is_stored_anywhere(owner, bring, drain, db, tmp_path, data_folder, way):
    ok(owner.post("/api/secrets", json={"name": "DOOR", "value": "swordfish"}))
    write_session(tmp_path / "source", [*LEAKY, says("Knock, and say swordfish.")])
    archive = Path(shutil.make_archive(tmp_path / "projects", "zip", tmp_path / "source"))
    if way == "command":
        bring("claude-code", archive)
    else:
        file = {"file": (archive.name, archive.read_bytes())}
        run = ok(owner.post("/api/imports/runs", data={"kind": "claude-code", "dry_run": "true"}, files=file))
        drain("import")
        assert (read(owner, "imports/runs", run)["counts"]["created"], items(owner, "refs")) == (1, [])
        ok(owner.post(f"/api/imports/runs/{run['id']}/repeat", json={}))
        drain("import")

    assert found(owner, "GITEA_TOKEN") == ["Sign in with [redacted]"]
    blobs = [path.read_text() for path in (data_folder / "blobs").rglob("*") if path.is_file()]
    stored = database_text(db) + "".join(blobs)
    assert (len(blobs), [it for it in (*SECRETS, "swordfish") if it in stored]) == (way == "upload", [])
    assert "The database takes [redacted], as I thought." in stored


@pytest.mark.parametrize(
    ("sentence", "secrets"),
    [
        ("The password is sunflower.", ["sunflower"]),
        ("the password for the old NAS is just marmalade", ["marmalade"]),
        ("I changed the password to Gandalf and it works", ["Gandalf"]),
        ("My passphrase is “correct horse battery”, I think", ["correct horse battery"]),
        ("Sign in with the password `otter`", ["otter"]),
        ("The password is sunflower!", ["sunflower"]),
        ("The passcode is 4711\nThanks", ["4711"]),
        ("The token is abc123def, I think", ["abc123def"]),
        ("The password is wrong.", []),
        ("The password is stored in the vault.", []),
        ("The password is probably fine.", []),
        ("It needs a password to connect.", []),
        ("The password is `DB_PASSWORD`.", []),
        ("Put the password `secrets.yml` holds there.", []),
        ("The token is bogus.", []),
        ("Turn off password authentication.", []),
    ],
)
def test_a_sentence_gives_away_a_password_even_if_it_is_a_plain_word(sentence, secrets):
    assert list(find_stated_secrets(sentence)) == secrets


def test_other_files_and_large_uploads_are_refused_with_the_cause(owner, bring, tmp_path, monkeypatch):
    with pytest.raises(VoidError, match=r"no \.jsonl files"):
        bring("claude-code", tmp_path)
    path = write_session(tmp_path, [{"url": "http://nas.lan"}, [1]], "links.jsonl")
    with pytest.raises(VoidError, match=r"links\.jsonl: it is not a session file"):
        bring("claude-code", path)
    monkeypatch.setattr(upload, "_LARGEST", 10)
    reply = owner.post("/api/imports/runs", data={"kind": "claude-code"}, files={"file": path.read_bytes()})
    assert "use `void import claude-code`" in refused(reply, 413)
