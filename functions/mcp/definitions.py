"""Describes tools for `tools/list`. Clients put that list into their model's context, so it is kept short."""

from functools import cache
from typing import Any

import mcp_types as types
from pydantic import BaseModel
from pydantic.json_schema import GenerateJsonSchema

from functions.mcp import catalogue
from functions.mcp.tool import Tool

_FAR_LIMIT = 1_000_000


@cache
def tool_definition(tool: Tool, underscore: bool) -> types.Tool:
    spell = catalogue.underscore_tool_names if underscore else str
    only_reads = tool.effect == "reads"
    return types.Tool(
        name=spell(tool.name),
        description=spell(tool.description),
        input_schema=_input_schema(tool.input),
        # Older versions of the protocol have the title only here, and newer ones read it here too.
        annotations=types.ToolAnnotations(
            title=tool.title,
            read_only_hint=only_reads,
            destructive_hint=None if only_reads else tool.effect == "changes",
            open_world_hint=tool.reaches_out,
        ),
    )


class _SchemaWithoutNulls(GenerateJsonSchema):
    """An argument that is null counts as left out, so a schema need not mention it."""

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def nullable_schema(self, schema: Any) -> dict[str, Any]:
        return self.generate_inner(schema["schema"])


def _input_schema(model: type[BaseModel]) -> dict[str, Any]:
    schema = model.model_json_schema(schema_generator=_SchemaWithoutNulls)
    schema.pop("description", None)
    return _shorten_schema(schema, schema.pop("$defs", {}))


def _shorten_schema(schema: dict[str, Any], definitions: dict[str, Any]) -> dict[str, Any]:
    """Put definitions in place of references to them, and keep only the keywords that help to write a call."""
    if reference := schema.get("$ref"):
        schema = definitions[reference.rpartition("/")[2]] | schema
    short = {keyword: value for keyword, value in schema.items() if _is_helpful(keyword, value)}
    if "properties" in short:
        short["properties"] = {
            name: _shorten_schema(each, definitions) for name, each in short["properties"].items()
        }
    if "anyOf" in short:
        short["anyOf"] = [_shorten_schema(each, definitions) for each in short["anyOf"]]
    for keyword in ("items", "additionalProperties"):
        if isinstance(short.get(keyword), dict):
            short[keyword] = _shorten_schema(short[keyword], definitions)
    if "description" in short:
        short["description"] = " ".join(short["description"].split())
    return short


def _is_helpful(keyword: str, value: Any) -> bool:
    """Limits that a sensible call does not meet are left out. They still hold, and an error names them."""
    match keyword:
        case "$ref" | "title" | "minLength" | "maxLength" | "minItems" | "pattern":
            return False
        case "default" | "additionalProperties":
            return bool(value)
        case "minimum":
            return value not in (0, 1)
        case "maximum":
            return bool(value < _FAR_LIMIT)
    return True
