"""Lab hosts that run real Docker, Podman, Compose and ZFS."""

import json
from contextlib import contextmanager

from shared.adapters import programs
from tests.support.lab.host import boot
from tests.support.runtime import eventually

PACKAGES = ("docker.io", "docker-registry", "podman", "crun", "busybox-static", "zfs-fuse")
_PLUGINS = "/usr/local/lib/docker/cli-plugins"

# A host may not change this machine's network, control groups or keyrings, so its containers get none of their own.
_DOCKER_SETTINGS = {
    "bridge": "none",
    **dict.fromkeys(("iptables", "ip6tables", "ip-forward", "ip-masq"), False),
    "storage-driver": "vfs",
    "default-runtime": "plain",
    "runtimes": {"plain": {"path": "/usr/local/bin/plain-crun"}},
}
_PLAIN_CRUN = """\
#!/usr/bin/python3 -IS
import json, os, sys
words = sys.argv[1:]
if "--bundle" in words:
    path = words[words.index("--bundle") + 1] + "/config.json"
    spec = json.load(open(path))
    spec["linux"]["namespaces"] = [it for it in spec["linux"]["namespaces"] if it["type"] != "network"]
    spec["linux"].pop("sysctl", None)
    with open(path, "w") as file:
        json.dump(spec, file)
    words.insert(words.index("--bundle"), "--no-new-keyring")
os.execv("/usr/bin/crun", ["crun", "--cgroup-manager=disabled", *words])
"""
_PODMAN_SETTINGS = """\
[containers]
cgroups = "disabled"
netns = "host"
default_sysctls = []
default_ulimits = []
keyring = false
[engine]
cgroup_manager = "cgroupfs"
runtime = "crun"
"""
_PODMAN_STORAGE = (
    '[storage]\ndriver = "vfs"\nrunroot = "/run/containers"\ngraphroot = "/var/lib/containers"\n'
)
# The package podman-docker, which cannot be installed beside Docker, is a script that does this.
_PODMAN_AS_DOCKER = """\
#!/bin/sh
[ -e /etc/containers/nodocker ] ||
    echo "Emulate Docker CLI using podman. Create /etc/containers/nodocker to quiet msg." >&2
exec /usr/bin/podman "$@"
"""


@contextmanager
def boot_with(*starters):
    """Boot a host that has all of these programs, and start those that are given, such as `start_docker`."""
    compose = programs.ensure_installed("compose")
    with boot(packages=PACKAGES, shared_folders=[compose], nspawn_options=["--bind=/dev/fuse"]) as host:
        host.run(f"mkdir -p {_PLUGINS} && ln -s {compose}/bin/docker-compose {_PLUGINS}")
        for start in starters:
            start(host)
        yield host


def start_docker(host):
    host.write("/usr/local/bin/plain-crun", _PLAIN_CRUN, mode=0o755)
    host.write("/etc/docker/daemon.json", json.dumps(_DOCKER_SETTINGS))
    host.run("systemctl start docker")


def start_podman(host):
    host.write("/etc/containers/containers.conf", _PODMAN_SETTINGS)
    host.write("/etc/containers/storage.conf", _PODMAN_STORAGE)
    host.write("/usr/bin/docker", _PODMAN_AS_DOCKER)


def start_zfs(host):
    """Start ZFS with the pool `tank`, a mirror of the files /var/disk1 and /var/disk2."""
    # The package's own unit asks for more than a container may have.
    host.add_service("zfs", "/sbin/zfs-fuse --no-daemon --no-kstat-mount")
    eventually(lambda: host.try_run("zpool list").returncode == 0, what="starting ZFS", every=0.1)
    host.run("truncate -s 100M /var/disk1 /var/disk2 && zpool create tank mirror /var/disk1 /var/disk2")


def build_image(host, name, version="1"):
    """Make an image of BusyBox that waits to be stopped. Its file /version holds `version`."""
    host.run(f"""
        cd "$(mktemp -d)" && mkdir bin tmp && cp /bin/busybox bin && chroot . /bin/busybox --install -s /bin
        chmod 755 . && echo {version} > version
        printf '#!/bin/sh\\ntrap "exit 0" TERM\\nsleep 1000 & wait\\n' > bin/idle && chmod +x bin/idle
        tar -c . | docker import --change 'CMD ["/bin/idle"]' - {name}
    """)
