"""Compares a survey with the inventory, and works out which changes to propose."""

import ipaddress
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from typing import Any
from uuid import UUID

from pydantic import ValidationError

from functions.inventory.discovery import formats, identity
from functions.inventory.discovery.matcher import ResourceMatcher
from functions.inventory.discovery.models import Adopt, Drift, Sighting
from functions.inventory.discovery.survey_results import Cluster, Guest, Machine, Survey
from functions.inventory.models import Resource
from shared.domain.addresses import is_ip_address
from shared.domain.validation import describe_error

_NOUNS = {
    "host": "node",
    "lxc": "LXC",
    "vm": "VM",
    "container": "container",
    "storage": "storage",
    "service": "service",
}
_PROXMOX_ATTRIBUTES = ("node", "cluster", "vmid", "guest_name", "storage")
_TRACKED_ATTRIBUTES = (*_PROXMOX_ATTRIBUTES, "container", "image", "unit", "port")
_TRANSITION_LOCKS = ("create", "destroyed", "migrate")


@dataclass(frozen=True)
class Finding:
    subject: str
    facts: dict[str, Any]
    """A finding is proposed again only if it has a fact that the last one on this subject lacked."""
    args: Adopt | Drift
    reason: str
    under: tuple[str, ...] = ()
    """The subjects of what it runs on, where those are new too."""


@dataclass
class _Discovered:
    subject: str
    seen: Sighting
    resource: Resource | None
    on: "_Discovered | None" = None
    addresses: list[str] = field(default_factory=list)
    addable: bool = True
    settled: bool = True

    def with_hosts(self) -> list["_Discovered"]:
        return [self, *(self.on.with_hosts() if self.on else [])]

    def sightings(self) -> list[Sighting]:
        return [
            t.seen.model_copy(update={"resource": t.resource and t.resource.id}) for t in self.with_hosts()
        ]


class DiscoveryPlan:
    def __init__(self, known: ResourceMatcher, host: Resource, survey: Survey) -> None:
        self.notes: list[str] = []
        self.things: list[_Discovered] = []
        self.missing_guests: list[Resource] = []
        self._known = known
        self._gone: list[Resource] = []
        own = identity.is_void_machine(survey.machine.marks)
        self._root = _Discovered(str(host.id), Sighting(type="host", name=host.name, protected=own), host)
        self._add_containers(self._root, survey.machine)
        self._add_services(self._root, survey.machine)
        if survey.cluster:
            self._add_cluster(survey.cluster, survey.machine)
        for thing in self.things:
            for under in thing.with_hosts() if thing.seen.protected else ():
                under.seen.protected = True

    def resources_running_void(self) -> list[UUID]:
        """List the known resources that Void itself runs in or on."""
        return [t.resource.id for t in (self._root, *self.things) if t.resource and t.seen.protected]

    def findings(self) -> Iterator[Finding]:
        for thing in self.things:
            if not thing.settled or any(t.resource and t.resource.retired_at for t in thing.with_hosts()):
                continue
            if thing.resource:
                yield from self._drift_findings(thing, thing.resource)
            elif thing.addable:
                yield self._new_resource_finding(thing)
        for resource in self._gone:
            drift = Drift(id=str(resource.id), gone=True)
            yield Finding(
                f"{resource.id}/gone", {"gone": True}, drift, f"{resource.name} is no longer there."
            )

    def _add_cluster(self, cluster: Cluster, machine: Machine) -> None:
        scope = f"{self._known.space}/{cluster.name}" if cluster.name else self._root.subject
        addresses = {member.name: member.ip for member in cluster.members if member.type == "node"}
        nodes: dict[str, _Discovered | None] = {cluster.local: self._root}
        for name in (row.node for row in cluster.rows if row.type == "node" and row.node != cluster.local):
            attributes = {"node": name, "cluster": cluster.name}
            nodes[name] = self._add_sighting(
                f"{scope}/node/{name}", None, (), "host", name, addresses.get(name), attributes
            )
        places = {node.resource.id for node in nodes.values() if node and node.resource}
        places |= self._known.cluster_member_ids(cluster.name)
        for guest in cluster.guests:
            if (node := nodes.get(guest.row.node)) and not guest.row.template:
                self._add_guest(f"{scope}/guest/{guest.row.vmid}", node, places, guest, machine)
        self._add_storage(scope, cluster, nodes)
        self._record_absent_guests(cluster, places)

    def _add_guest(
        self, subject: str, node: _Discovered, places: set[UUID], guest: Guest, machine: Machine
    ) -> None:
        row, kind = guest.row, "lxc" if guest.row.type == "lxc" else "vm"
        address = next(iter(guest.addresses or guest.configured), None)
        attributes = {"vmid": row.vmid, "guest_name": row.name}
        name = row.name or _default_guest_name(kind, row.vmid)
        if (thing := self._add_sighting(subject, node, places, kind, name, address, attributes)) is None:
            return
        thing.addresses, thing.settled = guest.addresses, row.lock not in _TRANSITION_LOCKS
        if guest.inside:
            # A container may show its node's boot id.
            thing.seen.protected = identity.is_void_machine(guest.inside.marks - machine.marks)
            # One that is surveyed by itself reports its own containers and services.
            if not (thing.resource and thing.resource.attributes.get("discover")):
                self._add_containers(thing, guest.inside)
                self._add_services(thing, guest.inside)

    def _record_absent_guests(self, cluster: Cluster, places: set[UUID]) -> None:
        listed = {guest.row.vmid: "lxc" if guest.row.type == "lxc" else "vm" for guest in cluster.guests}
        known = [it for kind in ("lxc", "vm") for it in self._known.resources_running_on(places, kind)]
        for resource in known:
            vmid = resource.attributes["vmid"]
            if vmid in cluster.free_ids or (vmid in listed and listed[vmid] not in resource.lineage):
                self._gone.append(resource)
            elif vmid not in listed:
                self.missing_guests.append(resource)

    def _add_storage(self, scope: str, cluster: Cluster, nodes: dict[str, _Discovered | None]) -> None:
        rows = [row for row in cluster.rows if row.type == "storage"]
        # Shared storage is listed once for each node, and runs on none of them.
        for name in dict.fromkeys(row.storage for row in rows if row.shared):
            attributes = {"storage": name, "cluster": cluster.name or cluster.local}
            self._add_sighting(f"{scope}/storage/{name}", None, (), "storage", name, None, attributes)
        for node_name, node in nodes.items():
            here = [row for row in rows if row.node == node_name]
            for row in (row for row in here if node and not row.shared):
                attributes = {"storage": row.storage}
                attributes |= formats.storage_attributes(cluster.storages, row.storage)
                subject, name = f"{scope}/storage/{node_name}/{row.storage}", f"{node_name} {row.storage}"
                if thing := self._add_sighting(
                    subject, node, _resource_ids(node), "storage", name, None, attributes
                ):
                    thing.addable = row.status == "available"
            if here:
                self._record_absent_resources(node, "storage", {row.storage for row in here})

    def _add_containers(self, machine: _Discovered, inside: Machine) -> None:
        if inside.containers is None:
            return
        for container in inside.containers:
            subject, attributes = f"{machine.subject}/container/{container.name}", container.attributes()
            if thing := self._add_sighting(
                subject, machine, _resource_ids(machine), "container", container.name, None, attributes
            ):
                # Finished one-off containers pile up on any Docker host.
                thing.addable = container.is_started
                thing.seen.protected = identity.is_void_container(container.id)
        self._record_absent_resources(machine, "container", {it.name for it in inside.containers})

    def _add_services(self, machine: _Discovered, inside: Machine) -> None:
        """Add the services that listen. One that is not listed may only be stopped, so none is taken to be gone."""
        for service in inside.services:
            subject = f"{machine.subject}/service/{service.unit}"
            ports = [it.port for it in service.endpoints]
            attributes: dict[str, Any] = {"unit": service.unit, "port": ports[0]}
            thing = self._add_sighting(
                subject, machine, _resource_ids(machine), "service", service.name, service.host, attributes
            )
            if thing and thing.resource:
                # The owner's way of writing the unit stays, and so does their choice of address and port.
                known = thing.resource.attributes
                attributes["unit"] = known.get("unit", service.unit)
                if known.get("port") in (*ports, None):
                    del attributes["port"]
                thing.seen.attributes, thing.seen.host = attributes, None

    def _record_absent_resources(self, place: _Discovered | None, kind: str, present: set[str]) -> None:
        known = self._known.resources_running_on(_resource_ids(place), kind)
        self._gone += [resource for resource in known if resource.attributes[kind] not in present]

    def _add_sighting(
        self,
        subject: str,
        on: _Discovered | None,
        places: Collection[UUID],
        kind: Any,
        name: str,
        host: str | None,
        attributes: dict[str, Any],
    ) -> _Discovered | None:
        try:
            known = {key: value for key, value in attributes.items() if value is not None}
            seen = Sighting(type=kind, name=name, host=host, attributes=known)
        except ValidationError as error:
            self.notes.append(
                f"Passed over the {_NOUNS[kind]} {name[:100]!r}: {describe_error(error.errors()[0])}"
            )
            return None
        resource = self._known.find(seen, places)
        # A resource without a host matches its name on every host, but it can be only one of them.
        if resource and any(t.resource is resource for t in (self._root, *self.things)):
            resource = None
        self.things.append(thing := _Discovered(subject, seen, resource, on))
        return thing

    def _new_resource_finding(self, thing: _Discovered) -> Finding:
        seen, (_, *under) = thing.seen, thing.with_hosts()
        where = "".join(f" on {each.seen.name}" for each in under)
        facts = {name: seen.attributes.get(name) for name in ("guest_name", "image", "unit")}
        facts |= {"type": seen.type, "host": seen.host, "on": under[0].seen.name if under else None}
        return Finding(
            thing.subject,
            {name: value for name, value in facts.items() if value},
            Adopt(space=str(self._known.space), chain=thing.sightings()),
            f"Found the {_NOUNS[seen.type]} {seen.name}{where}.",
            tuple(each.subject for each in under if not each.resource),
        )

    def _drift_findings(self, thing: _Discovered, resource: Resource) -> Iterator[Finding]:
        def finding(topic: str, reason: str, facts: dict[str, Any], **args: Any) -> Finding:
            return Finding(f"{resource.id}/{topic}", facts, Drift(id=str(resource.id), **args), reason)

        seen, old = thing.seen, resource.attributes
        tracked = {name: value for name, value in seen.attributes.items() if name in _TRACKED_ATTRIBUTES}
        if changed := {name: value for name, value in tracked.items() if old.get(name) != value}:
            # A name that the owner chose stays.
            automatic = (old.get("guest_name"), _default_guest_name(seen.type, old.get("vmid")))
            renamed = {"name": seen.name} if "guest_name" in changed and resource.name in automatic else {}
            was = {key: old.get(key) for key in changed} | dict.fromkeys(renamed, resource.name)
            news = " and ".join(f"the {key.replace('_', ' ')} {value}" for key, value in changed.items())
            reason = f"{resource.name} has {news}."
            yield finding("details", reason, changed, attributes=changed, was=was, **renamed)
        if seen.host and _has_address_changed(resource.host, seen.host, thing.addresses):
            reason = f"{resource.name} has the address {seen.host}."
            yield finding("address", reason, {"host": seen.host}, host=seen.host, was={"host": resource.host})
        if thing.on and self._known.hosts[resource.id].isdisjoint(_resource_ids(thing.on)):
            reason = f"{resource.name} now runs on {thing.on.seen.name}."
            yield finding("place", reason, {"on": thing.on.seen.name}, runs_on=thing.on.sightings())


def _resource_ids(thing: _Discovered | None) -> list[UUID]:
    return [thing.resource.id] if thing and thing.resource else []


def _default_guest_name(kind: str, vmid: object) -> str:
    return f"{_NOUNS[kind]} {vmid}"


def _has_address_changed(recorded: str | None, likeliest: str, addresses: list[str]) -> bool:
    """Report whether the recorded address is out of date.

    A DNS name is the owner's choice, and an address counts as wrong only if all current ones are known.
    """
    if recorded is None:
        return True
    if not (addresses and is_ip_address(recorded)):
        return False
    old = ipaddress.ip_address(recorded)
    return str(old) not in addresses and old.version == ipaddress.ip_address(likeliest).version
