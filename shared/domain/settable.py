"""Lets a field be declared once, on its entity, and derives the inputs that set it."""

from collections.abc import Iterator
from dataclasses import dataclass
from types import NoneType
from typing import Any, get_args

from pydantic import Field, create_model
from pydantic.fields import FieldInfo

from shared.domain.models import Entity, Input


@dataclass(frozen=True)
class Settable:
    """Marks a field that callers set, as in `priority: Annotated[Priority, Settable(default="normal")]`."""

    accepts: Any = None
    """The type of the input, where that is stricter than the stored one."""
    default: Any = ...
    """What a new entity gets. Without one, the field is required."""


def settable_names(model: type[Entity]) -> list[str]:
    return [name for name, _, _ in _settable_fields(model)]


def create_fields(model: type[Entity], base: type[Input]) -> Any:
    """Build the base class of the input that creates the entity: `base`, and each settable field with its default."""
    fields: dict[str, Any] = {
        name: (mark.accepts or field.annotation, Field(mark.default, description=field.description))
        for name, field, mark in _settable_fields(model)
    }
    return _make_model(f"Create{model.__name__}Fields", base, fields)


def update_fields(model: type[Entity], base: type[Input]) -> Any:
    """Build the base class of an update's input. A field may be left out, but is null only if the entity allows it."""
    fields: dict[str, Any] = {}
    for name, field, mark in _settable_fields(model):
        is_nullable = NoneType in get_args(field.annotation)
        default: dict[str, Any] = {"default": None} if is_nullable else {"default_factory": lambda: None}
        fields[name] = (mark.accepts or field.annotation, Field(**default, description=field.description))
    return _make_model(f"Update{model.__name__}Fields", base, fields)


def tool_fields(model: type[Entity], base: type[Input]) -> Any:
    """Build the base class of an MCP tool's input. Limits and defaults cost tokens, so the operation applies them."""
    fields: dict[str, Any] = {}
    for name, field, mark in _settable_fields(model):
        stored: Any = field.annotation
        annotation, default = (stored, ...) if mark.default is ... else (stored | None, None)
        fields[name] = (annotation, Field(default, description=field.description))
    return _make_model(f"Draft{model.__name__}Fields", base, fields)


def _make_model(name: str, base: type[Input], fields: dict[str, Any]) -> Any:
    # It has no source with docstrings, and pydantic's search for one would slow every start. Its subclasses have.
    model = create_model(name, __base__=base, __cls_kwargs__={"use_attribute_docstrings": False}, **fields)
    model.model_config["use_attribute_docstrings"] = True
    return model


def _settable_fields(model: type[Entity]) -> Iterator[tuple[str, FieldInfo, Settable]]:
    for name, field in model.model_fields.items():
        yield from ((name, field, mark) for mark in field.metadata if isinstance(mark, Settable))
