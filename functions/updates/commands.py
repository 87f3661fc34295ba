"""The commands that apply updates. Each changes nothing unless it can install what was shown."""

import shlex

from functions.recorder.collectors.updates import APT_PLAN_DIGEST
from functions.recorder.models.facts import Container
from functions.recorder.models.updates import PackageUpdates
from functions.updates.images.references import without_tag
from functions.updates.models import ImageLookup

PLAN_CHANGED = 75
"""The exit code of a command that found other updates than those that were shown."""


def package_revision(updates: PackageUpdates | None) -> str | None:
    """Return what names these updates, or None if Void cannot apply them. Only apt says all that it would do."""
    return updates.digest if updates and updates.manager == "apt" and updates.changes else None


def image_revision(container: Container, lookup: ImageLookup | None) -> str | None:
    """Return the newer build's digest, or None if Void cannot apply it. Only Compose can create a container anew."""
    has_recipe = container.compose_project and container.compose_service and container.compose_files
    return lookup.tag_digest if lookup and lookup.has_newer_build and has_recipe else None


def package_command(revision: str, *, is_root: bool) -> str:
    """It is a full upgrade, which Proxmox requires, and which keeps apt's record of what was installed by hand."""
    return (
        f"apt-get --simulate dist-upgrade | {APT_PLAN_DIGEST} | grep -q {shlex.quote(revision)} ||\n"
        f"  {{ echo 'Other updates are waiting than those that were shown.'; exit {PLAN_CHANGED}; }}\n"
        f"{'' if is_root else 'sudo -n '}env DEBIAN_FRONTEND=noninteractive "
        "apt-get -y -o Dpkg::Options::=--force-confold dist-upgrade"
    )


def image_command(container: Container, digest: str) -> str:
    """It pulls the build by its digest, since the tag may have moved on."""
    compose, service = shlex.join(container.compose_arguments), shlex.quote(str(container.compose_service))
    image, build = shlex.quote(container.image), shlex.quote(f"{without_tag(container.image)}@{digest}")
    return (
        f"{compose} config --images {service} | grep -qxF -- {image} ||\n"
        f"  {{ echo 'The Compose files cannot be read, or name another image.'; exit {PLAN_CHANGED}; }}\n"
        f"docker pull {build} &&\n"
        f"docker tag {build} {image} &&\n"
        f"{compose} up -d --no-deps --no-build --pull=never {service}"
    )
