"""The form for amending a draft. It has the fields and controls of the form for the item itself."""

import re
from collections.abc import Iterator
from copy import deepcopy
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Any
from zoneinfo import ZoneInfo

from functions.capture.operations.refs import get_ref
from functions.inbox.models import PendingChange
from functions.inbox.replay import REPLAYABLE
from functions.inventory.operations.resources import get_resource, list_resources
from functions.monitoring.operations.checks import get_check
from functions.monitoring.probes import find_kind
from functions.pages.operations.reading import get_page
from functions.web import forms
from functions.web.operations import list_alike
from functions.web.view import Visit
from functions.web.views.fleet import form_values, params
from functions.web.wording import format_label
from functions.workspace.operations.projects import get_project, list_projects
from functions.workspace.operations.spaces import list_spaces
from functions.workspace.operations.tasks import get_task
from shared.domain.models import UUID_PATTERN
from shared.errors import Invalid, NotFound
from shared.operation import Operation

# For each kind of item: how to read one, and the fields of its own form, which are offered even if not proposed.
_OWN_FORMS: dict[str, tuple[Operation[Any, Any], str]] = {
    "tasks": (get_task, "title body status priority due_date place tags"),
    "projects": (get_project, "name description status start_date end_date tags"),
    "pages": (get_page, "title body_md place tags"),
    "refs": (get_ref, "title note place tags"),
    "resources": (get_resource, "name url host version place tags description"),
    "checks": (get_check, "name interval_s severity timeout_s failures"),
}
_LONG_TEXTS = ("body_md", "body", "text", "description", "note", "summary")
_RESOURCE_HANDLES = ("resource", "runs_on", "depends_on")
_CHOSEN = ("space", "project", *_RESOURCE_HANDLES)
_ITEM_HANDLES = ("entity_id", "from_id", "to_id", "parent", "into", "task", "page", "agent", "to")
_NOT_AMENDED = ("id", "ids", "base_revision", "file", "position", "action", "was", "key", "bulk", "params")

FieldPath = tuple[str | int, ...]


@dataclass(frozen=True)
class DraftField:
    path: FieldPath
    """Where the value is in the draft's arguments."""
    widget: str
    text: str
    choices: tuple[Any, ...] = ()
    is_stored: bool = False
    """Whether it shows the item's present value, which may change while the form is open."""

    @property
    def name(self) -> str:
        return ".".join(map(str, ("arg", *self.path)))

    @property
    def label(self) -> str:
        name = str(self.path[-1])
        return {"place": "Filed in", "url": "URL", "entity_id": "Item"}.get(name) or format_label(name)

    @property
    def group(self) -> str:
        """Return the heading of a nested field, such as "Step 2"."""
        words = " ".join(str(it + 1) if isinstance(it, int) else format_label(it) for it in self.path[:-1])
        return re.sub(r"s (?=\d)", " ", words)


class DraftForm:
    def __init__(self, visit: Visit, draft: PendingChange) -> None:
        self._visit, self._draft = visit, draft
        self._schema = REPLAYABLE[draft.operation].input.model_json_schema()["properties"]
        self._noun, _, self._verb = draft.operation.partition(".")
        self._zone = ZoneInfo(draft.args.get("timezone", "UTC")) if "timezone" in self._schema else None
        self.zone_name = self._zone.key if self._zone else datetime.now().astimezone().tzname()

    @cached_property
    def fields(self) -> list[DraftField]:
        own = _OWN_FORMS[self._noun][1].split() if self._noun in _OWN_FORMS else []
        # Postgres stores the arguments in an order of its own.
        proposed = [*(it for it in self._schema if it in self._draft.args), *self._draft.args]
        names = [*(own if self._verb == "create" or self._stored else []), *proposed]
        if "project" in self._schema:
            names = ["place" if it in ("space", "project") else it for it in names]
        return [field for name in dict.fromkeys(names) for field in self._describe_argument(name)]

    @cached_property
    def params(self) -> list[params.ParamField]:
        """Return the fields of a drafted check's parameters."""
        if self._noun != "checks" or not ("params" in self._draft.args or self._verb == "create"):
            return []
        kind = self._draft.args.get("kind") or self._stored.get("kind")
        return params.form_fields_for(find_kind(kind)) if kind else []

    def read_edits(self) -> dict[str, Any]:
        """Return the arguments that the owner changed in the posted form."""
        form, edits = self._visit.request.form, self._read_params()
        for field in self.fields:
            shown = form.get(f"shown.{field.name}", field.text)
            if field.name not in form or _unify_line_ends(self._read_text(field)) == _unify_line_ends(shown):
                continue
            value, top = self._parse_text(field, self._read_text(field)), str(field.path[0])
            if field.widget == "place":
                space, _, project = value.partition("/")
                edits |= {"space": space, "project": project or None}
            elif len(field.path) == 1:
                edits[top] = value
            else:
                holder = edits.setdefault(top, deepcopy(self._draft.args[top]))
                for step in field.path[1:-1]:
                    holder = holder[step]
                holder[field.path[-1]] = value
        return edits

    @cached_property
    def _stored(self) -> dict[str, Any]:
        """Return the item that the draft updates, if there is one."""
        if self._verb != "update" or self._noun not in _OWN_FORMS:
            return {}
        try:
            item = self._visit.call(_OWN_FORMS[self._noun][0], id=str(self._draft.diff[0].entity_id))
        except NotFound:
            return {}
        return dict(item.model_dump(mode="json"))

    @cached_property
    def _outcome(self) -> dict[str, Any]:
        """Return the item's fields as they will be, with the defaults that the draft leaves out."""
        changed = self._draft.diff[0].fields
        return self._stored | {name: it.get("after") for name, it in changed.items() if "patch" not in it}

    def _describe_argument(self, name: str) -> Iterator[DraftField]:
        if name == "place":
            place = "/".join(filter(None, (self._outcome.get("space_id"), self._outcome.get("project_id"))))
            if self._outcome.get("space_id"):
                yield DraftField((name,), "place", place, is_stored=True)
        elif name in self._draft.args:
            yield from self._describe_value((name,), self._draft.args[name])
        # A stored text is left out: only a text that the draft changes is merged with later changes.
        elif not (self._stored and name in _LONG_TEXTS):
            yield self._describe_scalar((name,), self._outcome.get(name), is_stored=True)

    def _describe_value(self, path: FieldPath, value: Any) -> Iterator[DraftField]:
        name = str(path[-1])
        # The keys of a mapping, such as a resource's attributes, are the user's and mean nothing special.
        is_argument = len(path) == 1 or isinstance(path[-2], int)
        if is_argument and name in _ITEM_HANDLES and _is_id(value):
            yield from self._describe_named_item(path, value)
            return
        is_fixed = name in _NOT_AMENDED or name.endswith(("_id", "_type")) or (name == "kind" and self.params)
        if is_argument and is_fixed:
            return
        if isinstance(value, dict):
            for key, part in value.items():
                yield from self._describe_value((*path, key), part)
        elif isinstance(value, list) and any(isinstance(it, dict) for it in value):
            for index, part in enumerate(value):
                yield from self._describe_value((*path, index), part)
        elif is_argument and (choices := self._list_choices(name, value)):
            yield DraftField(path, "choice", self._find_id(name, value), choices)
        elif not (is_argument and name in _CHOSEN and _is_id(value)):
            yield self._describe_scalar(path, value)

    def _describe_named_item(self, path: FieldPath, item_id: str) -> Iterator[DraftField]:
        """Offer the other items of its type. An item that has gone to the trash gets no field."""
        if alike := self._visit.call(list_alike, id=item_id).items:
            by_title = sorted(alike, key=lambda it: it.title.casefold())
            yield DraftField(
                path, "choice", str(alike[0].id), tuple((str(it.id), it.title) for it in by_title)
            )

    def _describe_scalar(self, path: FieldPath, value: Any, is_stored: bool = False) -> DraftField:
        name = str(path[-1])
        spec = self._schema.get(name, {}) if len(path) == 1 else {}
        shape = spec.get("anyOf", [spec])[0]
        text, choices = "" if value is None else str(value), tuple(shape.get("enum", ()))
        if choices:
            widget, choices = "choice", (("", "None"), *choices) if value is None else choices
        elif isinstance(value, bool):
            widget, text, choices = "flag", text.lower(), (("true", "Yes"), ("false", "No"))
        elif name == "tags":
            widget, text = "tags", ", ".join(value or [])
        elif isinstance(value, list):
            widget, text = "lines", "\n".join(map(str, value))
        elif isinstance(value, int | float) or shape.get("type") in ("integer", "number"):
            text = text.removesuffix(".0")
            widget = "duration" if spec and name.endswith("_s") and text.isdigit() else "number"
        elif shape.get("format") == "date-time":
            widget = "datetime-local"
            text = text and f"{datetime.fromisoformat(text).astimezone(self._zone):%Y-%m-%dT%H:%M}"
        else:
            widget = (
                "date" if shape.get("format") == "date" else "textarea" if name in _LONG_TEXTS else "text"
            )
        return DraftField(path, widget, text, choices, is_stored)

    @cached_property
    def _candidates(self) -> dict[str, list[Any]]:
        """Return what each field that names a space, a project or a resource can choose from."""
        resources = self._visit.list_all(list_resources)
        places = {"space": self._visit.list_all(list_spaces), "project": self._visit.list_all(list_projects)}
        return places | dict.fromkeys(_RESOURCE_HANDLES, resources)

    def _find_id(self, name: str, handle: str) -> str:
        found = [str(it.id) for it in self._candidates[name] if handle in (str(it.id), it.slug)]
        return found[0] if len(found) == 1 else ""

    def _list_choices(self, name: str, value: Any) -> tuple[tuple[str, str], ...]:
        if name not in _CHOSEN or not isinstance(value, str):
            return ()
        return tuple((str(it.id), it.name) for it in self._candidates[name] if self._find_id(name, value))

    def _read_text(self, field: DraftField) -> str:
        form = self._visit.request.form
        if field.widget == "duration":
            return str(form_values.read_seconds(form, field.name) or "")
        return forms.normalise_newlines(form[field.name])

    def _parse_text(self, field: DraftField, text: str) -> Any:
        if field.widget in ("tags", "lines"):
            return forms.nonblank_lines(text.replace(",", "\n") if field.widget == "tags" else text)
        if not text:
            return "" if field.widget == "textarea" else None
        try:
            match field.widget:
                case "flag":
                    return text == "true"
                case "number" | "duration":
                    return int(text) if text.lstrip("-").isdigit() else float(text)
                case "datetime-local":
                    return datetime.fromisoformat(text).replace(tzinfo=self._zone).astimezone().isoformat()
        except (ValueError, OverflowError):
            wanted = "a date and a time" if field.widget == "datetime-local" else "a number"
            raise Invalid(f"{field.label}: should be {wanted}") from None
        return text

    def _read_params(self) -> dict[str, Any]:
        form, proposed = self._visit.request.form, self._draft.args.get("params", {})
        if not any(name.startswith("params.") for name in form):
            return {}
        typed = params.read_form(self.params, form, proposed)
        return (
            {"params": typed} if any(it.text_in(typed) != it.text_in(proposed) for it in self.params) else {}
        )


def _is_id(value: Any) -> bool:
    return isinstance(value, str) and bool(UUID_PATTERN.fullmatch(value))


def _unify_line_ends(text: str) -> str:
    """Convert every kind of line end to LF, since a browser does not keep them apart."""
    return forms.normalise_newlines(text).replace("\r", "\n")
