"""A Void whose files and backups are in a real MinIO is lost, and comes back from its backup alone."""

import random
import shutil
import subprocess

import pytest

from tests.support.api import create, found, ok, read
from tests.support.runtime import VOID, Runtime

pytestmark = pytest.mark.xdist_group("s3")


def run(void, *words, **env):
    ended = subprocess.run([VOID, *words], env=void.env | env, input="", capture_output=True, text=True)
    assert ended.returncode == 0, ended.stdout + ended.stderr
    return ended.stdout.strip()


def new_void(folder, s3, **settings):
    """The settings are in the data folder's `.env`, where the docs put them."""
    folder.mkdir()
    lines = {name: value for name, value in s3.env.items() if name.startswith("VOID_")} | settings
    (folder / ".env").write_text("".join(f"{name}={value}\n" for name, value in lines.items()))
    return Runtime(folder)


def test_a_backup_in_minio_restores_whole_into_a_new_data_folder(s3, tmp_path):
    files, backups = s3.bucket(), f"{s3.bucket()}/Void backups+1"
    # The large one goes in several parts.
    contents = {"notes.txt": "Der Lüfter ist laut.".encode(), "disk.bin": random.Random(1).randbytes(9 << 20)}
    with new_void(tmp_path / "old", s3, VOID_BLOB_URL=f"{files}/files", VOID_BACKUP_URL=backups) as old:
        page = create(old.owner, "pages", title="Pumps", body_md="Bleed the quokkapump each spring.")
        uploads = {
            name: ok(old.owner.post("/api/capture", files={"file": (name, content)}))
            for name, content in contents.items()
        }
        key, token = run(old, "recovery-key", "--saved"), old.token
        run(old, "backup")
    assert not list(old.data.glob("blobs/*/*")) + list(old.data.glob("backups/*"))
    shutil.rmtree(old.data)
    bucket = files.removeprefix("s3://")
    stored = s3.client.list_objects_v2(Bucket=bucket)["Contents"]
    assert sorted(it["Size"] for it in stored) == sorted(map(len, contents.values()))
    for each in stored:
        s3.client.delete_object(Bucket=bucket, Key=each["Key"])

    new = new_void(tmp_path / "new", s3)
    run(new, "restore", backups, VOID_RECOVERY_KEY=key)

    with new:
        assert (new.token, read(new.owner, "pages", page)["body_md"]) == (token, page["body_md"])
        assert found(new.owner, "quokkapump") == ["Pumps"]
        for name, upload in uploads.items():
            assert new.owner.get(f"/api/refs/{upload['id']}/file").content == contents[name]
        run(new, "integrity")
