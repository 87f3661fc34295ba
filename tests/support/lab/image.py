"""Build the Debian image that every lab host boots from, once, in the cache folder."""

import fcntl
import hashlib
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from shared.settings import settings
from tests.support import debian

RELEASE = "bookworm"
PACKAGES = (
    *("systemd", "systemd-sysv", "dbus", "openssh-server", "sudo", "cron", "iproute2", "procps"),
    *("python3", "openssl", "curl", "ca-certificates", "netbase", "nftables", "mount"),
    *("libpam-systemd", "polkitd"),
    *("nginx", "caddy", "haproxy", "postgresql", "redis-server", "mosquitto", "mosquitto-clients", "dnsmasq"),
)
_LAYER_SCRIPT = Path(__file__).with_name("layer.sh")
_DEFAULT_MIRROR = "http://deb.debian.org/debian"
_HOST_TOOLS = {"mmdebstrap": "mmdebstrap", "systemd-nspawn": "systemd-container", "nsenter": "util-linux"}

# A host shares this machine's network, so nothing may start, listen or look up a name until a test asks.
_DISABLE_SERVICES = """
systemctl disable nginx caddy haproxy postgresql redis-server mosquitto dnsmasq nftables ssh
systemctl mask apt-daily.timer apt-daily-upgrade.timer dpkg-db-backup.timer e2scrub_all.timer fstrim.timer \
    e2scrub_reap.service console-getty.service getty-static.service
sed -i 's/^hosts:.*/hosts: files/' /etc/nsswitch.conf
rm -f /etc/nginx/sites-enabled/default /etc/ssh/ssh_host_* /etc/apt/sources.list /etc/apt/sources.list.d/*
: > /etc/resolv.conf
: > /etc/machine-id
"""


def ensure_image():
    """Return the image's folder. The first call installs the tools and builds it, which takes minutes."""
    assert os.geteuid() == 0, "The lab boots containers, so it must run as root."
    recipe = "\n".join([RELEASE, *sorted(PACKAGES), _DISABLE_SERVICES])
    image = settings().cache / "lab" / f"{RELEASE}-{hashlib.sha256(recipe.encode()).hexdigest()[:12]}"
    if image.exists() and all(map(shutil.which, _HOST_TOOLS)):
        return image
    image.parent.mkdir(parents=True, exist_ok=True)
    with (image.parent / ".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if missing := [package for program, package in _HOST_TOOLS.items() if not shutil.which(program)]:
            debian.install_if_root(*missing)
        if not image.exists():
            _build(image)
    return image


def ensure_layer(packages):
    """Return a folder that adds these packages to the image, with their services off. The first call builds it."""
    image = ensure_image()
    recipe = "\n".join([_LAYER_SCRIPT.read_text(), *sorted(packages)])
    layer = image.with_name(f"{image.name}+{hashlib.sha256(recipe.encode()).hexdigest()[:12]}")
    with (image.parent / ".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not layer.exists():
            source = f"deb {next(iter(_debian_mirrors()), _DEFAULT_MIRROR)} {RELEASE} main"
            with tempfile.TemporaryDirectory(prefix=".building-", dir=image.parent) as unfinished:
                script = ["sh", _LAYER_SCRIPT, image, unfinished, source, *packages]
                subprocess.run(["unshare", "--mount", "--pid", "--fork", *script], check=True)
                Path(unfinished, "upper").rename(layer)
    return layer


def _build(image):
    print(f"Building the lab's Debian image in {image} (first use only)...", file=sys.stderr, flush=True)
    unfinished = Path(tempfile.mkdtemp(prefix=".building-", dir=image.parent))
    command = [
        *("mmdebstrap", "--quiet", "--variant=minbase", f"--include={','.join(PACKAGES)}"),
        *(f"--aptopt={option}" for option in _apt_download_options()),
        "--dpkgopt=path-exclude=/usr/share/doc/*",
        "--dpkgopt=path-exclude=/usr/share/locale/*",
        "--dpkgopt=force-unsafe-io",
        '--customize-hook=chroot "$1" sh -ec "$DISABLE_SERVICES"',
        '--customize-hook=rm -f "$1/etc/apt/apt.conf.d/99mmdebstrap"',
        *(RELEASE, unfinished / "root", *_debian_mirrors()),
    ]
    try:
        subprocess.run(command, check=True, env=os.environ | {"DISABLE_SERVICES": _DISABLE_SERVICES})
        (unfinished / "root").rename(image)
    finally:
        subprocess.run(["rm", "-rf", "--one-file-system", unfinished], check=True)


def _apt_download_options():
    """Return this machine's apt settings for downloads, such as its proxy."""
    settings_dump = subprocess.check_output(["apt-config", "dump", "--no-empty"], text=True)
    return [
        line for line in settings_dump.splitlines() if line.startswith(("Acquire::http", "Acquire::Retries"))
    ]


def _debian_mirrors():
    """Return the mirror from which this machine gets the release, or none to let mmdebstrap choose."""
    query = ["apt-get", "indextargets", "--no-release-info", "--format", "$(REPO_URI)", f"Release: {RELEASE}"]
    return subprocess.check_output(query, text=True).split()[:1]
