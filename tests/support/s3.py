"""A real MinIO on loopback."""

import signal
import subprocess
from contextlib import contextmanager
from uuid import uuid4

import psutil

from infra.processes import with_parent_death_signal
from shared.adapters import programs
from tests.support.runtime import eventually, free_port

_ACCESS_KEY, _SECRET_KEY = "void-tests", "minio-root-password"


class S3:
    def __init__(self, endpoint):
        from boto3.session import Session
        from botocore.config import Config

        self.env = {
            "VOID_S3_ENDPOINT": endpoint,
            "VOID_S3_ACCESS_KEY": _ACCESS_KEY,
            "VOID_S3_SECRET_KEY": _SECRET_KEY,
            "AWS_EC2_METADATA_DISABLED": "true",
            "no_proxy": "127.0.0.1",
        }
        # MinIO listens before it is ready, and answers 503 until then.
        config = Config(proxies={}, retries={"mode": "standard", "total_max_attempts": 10})
        self.client = Session(_ACCESS_KEY, _SECRET_KEY).client("s3", endpoint_url=endpoint, config=config)

    def bucket(self):
        """The `s3://` URL of a new, empty bucket."""
        self.client.create_bucket(Bucket=(name := f"void-{uuid4().hex[:12]}"))
        return f"s3://{name}"


@contextmanager
def s3_server(folder):
    program, address = programs.ensure_installed("minio") / "bin/minio", f"127.0.0.1:{free_port()}"
    command = [program, "server", "--quiet", "--address", address, folder / "data"]
    env = {"MINIO_ROOT_USER": _ACCESS_KEY, "MINIO_ROOT_PASSWORD": _SECRET_KEY, "HOME": str(folder)}
    env |= {"MINIO_BROWSER": "off", "MINIO_UPDATE": "off"}
    command = with_parent_death_signal(command, signal.SIGKILL)
    with psutil.Popen(command, env=env, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
        try:
            eventually(lambda: [it for it in server.net_connections() if it.status == "LISTEN"])
            yield S3(f"http://{address}")
        finally:
            server.kill()
