"""What types of resource there are, how they may be related, and what states they pass through."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from importlib.resources import files
from typing import Annotated, Any, Literal, Self

import yaml
from pydantic import Field, StringConstraints, model_validator

from shared.domain.models import Input, Note, Output
from shared.domain.validation import LOWER_CASE_NAME, matching

Name = Annotated[str, LOWER_CASE_NAME, StringConstraints(max_length=50)]
Names = Annotated[list[Name], Field(max_length=200)]
Precondition = Annotated[
    str,
    matching(
        r"^(check|runbook|runs_on|nothing_runs_on_it|no_dependents|has:[a-z][a-z0-9_]{0,49})$",
        "should be check, runbook, runs_on, nothing_runs_on_it, no_dependents or has:ATTRIBUTE",
    ),
]

RUNS_ON = "runs_on"
RETIRED = "retired"
_BUILT_IN_TYPES = ("host", "lxc", "vm", "container", "service", "storage")
_KINDS: dict[str, tuple[type, ...]] = {
    "text": (str,),
    "integer": (int,),
    "number": (int, float),
    "boolean": (bool,),
    "list": (list,),
}


class Attribute(Input):
    description: Note = ""
    kind: Literal["text", "integer", "number", "boolean", "list"] = "text"
    required: bool = False
    steers: bool = False
    """An agent's change to it waits for approval. Those that Void's own probes and commands read always do."""


class ResourceType(Input):
    parent: Name | None = None
    description: Note = ""
    attributes: Annotated[dict[Name, Attribute], Field(max_length=200)] = {}
    """Added to its parent's. `host`, `url` and `version` can be required here too."""
    lifecycle: Name | None = None
    """By default its parent's, or else `default`."""


class Relationship(Input):
    description: Note = ""
    sources: Names = []
    """The types that can have it, with those below them. Empty for any."""
    targets: Names = []
    """The types that it can lead to. Empty for any."""
    propagates: bool = True
    """Whether the target's failure takes the source down."""
    acyclic: bool = False
    single_for: Names = []
    """The types that can have it only once."""


class State(Input):
    next: Names = []
    requires: Annotated[list[Precondition], Field(max_length=50)] = []
    """On entering: `check`, `runbook`, `runs_on`, `nothing_runs_on_it`, `no_dependents` or `has:ATTRIBUTE`."""


class Lifecycle(Input):
    initial: Name
    states: Annotated[dict[Name, State], Field(max_length=50)]


class Ontology(Input, Output):
    types: Annotated[dict[Name, ResourceType], Field(max_length=500)]
    relationships: Annotated[dict[Name, Relationship], Field(max_length=200)]
    lifecycles: Annotated[dict[Name, Lifecycle], Field(max_length=50)]

    @model_validator(mode="after")
    def _validate_consistency(self) -> Self:
        if fault := next(self._consistency_errors(), None):
            raise ValueError(fault)
        return self

    def lineage(self, name: str) -> list[str]:
        """List the type, then its ancestors."""
        line = [name]
        while (entry := self.types.get(line[-1])) and (parent := entry.parent):
            if parent in line:
                raise ValueError(f"types.{name}.parent: “{parent}” would be below itself")
            line.append(parent)
        return line

    def attributes(self, name: str) -> dict[str, Attribute]:
        inherited = (self.types[above].attributes for above in reversed(self.lineage(name)))
        return {key: attribute for level in inherited for key, attribute in level.items()}

    def lifecycle(self, name: str) -> Lifecycle:
        named = (self.types[above].lifecycle for above in self.lineage(name))
        return self.lifecycles[next(filter(None, named), "default")]

    def type_error(self, name: str) -> str | None:
        return None if name in self.types else f"type: {_not_one_of_message(name, self.types)}"

    def resource_error(self, name: str, state: str, values: Mapping[str, Any]) -> str | None:
        """Say why a resource of that type, state and values is not allowed, or return None."""
        if fault := self.type_error(name):
            return fault
        if state not in (states := self.lifecycle(name).states):
            return f"lifecycle: {_not_one_of_message(state, states)}"
        for key, attribute in self.attributes(name).items():
            if values.get(key) in (None, ""):
                if attribute.required:
                    return f"attributes.{key}: is required for the type {name}"
            elif type(values[key]) not in _KINDS[attribute.kind]:
                return f"attributes.{key}: should be of the kind {attribute.kind}"
        return None

    def dependency_error(self, kind: str, source: str, target: str) -> str | None:
        """Say why this kind of dependency is not allowed between the two types, or return None."""
        if (relationship := self.relationships.get(kind)) is None:
            return f"kind: {_not_one_of_message(kind, self.relationships)}"
        ends = (("from", relationship.sources, source), ("to", relationship.targets, target))
        for word, allowed, end in ends:
            if allowed and not self.is_subtype_of_any(end, allowed):
                return f"kind: {kind} leads {word} {', '.join(allowed)}, not {word} {end}"
        return None

    def is_subtype_of_any(self, name: str, types: Sequence[str]) -> bool:
        return not set(types).isdisjoint(self.lineage(name))

    def _consistency_errors(self) -> Iterator[str]:
        yield from _missing_built_in_errors("types", _BUILT_IN_TYPES, self.types)
        yield from _missing_built_in_errors("relationships", (RUNS_ON, "needs"), self.relationships)
        yield from _missing_built_in_errors("lifecycles", ["default"], self.lifecycles)
        if not self.relationships[RUNS_ON].acyclic:
            yield f"relationships.{RUNS_ON}.acyclic: must stay true, because commands follow it to a host"
        for name, entry in self.types.items():
            yield from _unknown_name_errors(f"types.{name}.parent", [entry.parent], self.types)
            yield from _unknown_name_errors(f"types.{name}.lifecycle", [entry.lifecycle], self.lifecycles)
        for name in self.types:
            self.lineage(name)
        for name, kind in self.relationships.items():
            ends = [*kind.sources, *kind.targets, *kind.single_for]
            yield from _unknown_name_errors(f"relationships.{name}", ends, self.types)
        for name, cycle in self.lifecycles.items():
            yield from _missing_built_in_errors(f"lifecycles.{name}.states", [RETIRED], cycle.states)
            named = [cycle.initial, *(to for state in cycle.states.values() for to in state.next)]
            yield from _unknown_name_errors(f"lifecycles.{name}", named, cycle.states)


@cache
def default_ontology() -> Ontology:
    return Ontology(**yaml.safe_load(files(__package__).joinpath("default_ontology.yaml").read_bytes()))


def _not_one_of_message(name: str, known: Iterable[str]) -> str:
    return f"“{name}” is not one of {', '.join(sorted(known))}"


def _unknown_name_errors(where: str, names: Iterable[str | None], known: Mapping[str, Any]) -> Iterator[str]:
    return (f"{where}: {_not_one_of_message(name, known)}" for name in names if name and name not in known)


def _missing_built_in_errors(where: str, names: Iterable[str], known: Mapping[str, Any]) -> Iterator[str]:
    return (f"{where}: Void relies on “{name}”, so it must be there" for name in names if name not in known)
