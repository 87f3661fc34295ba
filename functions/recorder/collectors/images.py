"""The images of Docker's containers: what each was pulled as, and for which platform."""

import json

from functions.recorder.collectors.base import Collector
from functions.recorder.collectors.containers import as_digest
from functions.recorder.models.updates import Image
from functions.recorder.shell import Reply

# It follows the collector of containers, which has set $containers if Docker answered.
_SCRIPT = r"""
if [ -n "${containers+set}" ]; then
  images=$(print "$containers" | grep -Eo '"Image": *"(sha256:)?[0-9a-f]{64}' | sed 's/.*"//' | sort -u)
  if differs image "$images"; then
    # Docker describes the other images even if one has been removed, and then fails.
    described=$([ -z "$images" ] || within 10 docker image inspect $images)
    if [ -z "$images" ] || [ -n "$described" ]; then section image; print "$described"; fi
  fi
fi
"""


def parse(reply: Reply) -> list[Image]:
    return [
        Image(
            id=as_digest(row["Id"]),
            repo_digests=row.get("RepoDigests") or [],
            os=row.get("Os") or "",
            architecture=row.get("Architecture") or "",
            variant=row.get("Variant") or "",
        )
        for row in json.loads(reply.text("image") or "[]")
    ]


COLLECTOR = Collector(Image, _SCRIPT, parse, slow=True)
