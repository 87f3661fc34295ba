"""Debian's packages, for the real parts that conda-forge lacks."""

import os
import shutil
import subprocess
import sys


def install_if_root(*packages):
    if os.geteuid() == 0 and shutil.which("apt-get"):
        quiet = os.environ | {"DEBIAN_FRONTEND": "noninteractive"}
        for words in (["update"], ["install", "-y", "--no-install-recommends", *packages]):
            command = ["apt-get", "-qq", "-o", "DPkg::Lock::Timeout=300", *words]
            # A benchmark's table is on standard output.
            subprocess.run(command, env=quiet, stdout=sys.__stderr__, check=True)
