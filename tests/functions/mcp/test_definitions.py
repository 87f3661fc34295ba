import mcp_types
import pytest
from jsonschema import Draft202012Validator

from functions.mcp.catalogue import TOOLS
from functions.mcp.definitions import tool_definition
from functions.mcp.replies import without_nulls

# With the JSON-RPC envelope, the whole reply stays within the 32,000 characters that the docs promise.
LONGEST_LIST = 31_900


def test_the_list_of_all_tools_is_short():
    listed = mcp_types.ListToolsResult(tools=[tool_definition(tool, False) for tool in TOOLS])
    assert len(listed.model_dump_json(by_alias=True, exclude_none=True)) <= LONGEST_LIST


@pytest.mark.parametrize("tool", TOOLS, ids=lambda tool: tool.name)
def test_every_argument_is_listed_with_its_description_and_choices(tool):
    short, whole = tool_definition(tool, False).input_schema, tool.input.model_json_schema()
    Draft202012Validator.check_schema(short)
    assert "$ref" not in str(short)
    assert (list(short["properties"]), short.get("required")) == (
        list(whole["properties"]),
        whole.get("required"),
    )
    for name, argument in whole["properties"].items():
        listed = short["properties"][name]
        assert " ".join(argument.get("description", "").split()) in listed.get("description", "")
        choices = [it for each in (argument, *argument.get("anyOf", ())) for it in each.get("enum", ())]
        assert all(repr(choice) in str(listed) for choice in choices)


def test_a_nested_argument_keeps_fields_that_are_named_like_keywords():
    (tool,) = (it for it in TOOLS if it.name == "void.draft_change_set")
    step = tool_definition(tool, False).input_schema["properties"]["steps"]["items"]
    assert (step["required"], step["properties"]["title"]["type"]) == (["action"], "string")


def test_nulls_are_left_out_at_any_depth():
    reply = {"next": None, "items": [{"diff": {"host": {"before": None, "after": ""}}, "exit_code": 0}]}
    assert without_nulls(reply) == {"items": [{"diff": {"host": {"after": ""}}, "exit_code": 0}]}
