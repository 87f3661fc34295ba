"""A refused value is explained in words, and not by a regular expression."""

import ast
from pathlib import Path

import pytest

from shared.errors import Invalid
from shared.settings import settings
from tests.support.api import refused

ROOT = Path(__file__).parents[2]


def constrains_by_pattern(node):
    is_field = isinstance(node, ast.Call) and ast.unparse(node.func) in ("Field", "StringConstraints")
    return is_field and any(it.arg == "pattern" for it in node.keywords)


def test_every_fields_pattern_is_given_with_its_words():
    """A field with a pattern uses `validation.matching`."""
    paths = (*ROOT.glob("functions/**/*.py"), *ROOT.glob("shared/**/*.py"))
    trees = {path: ast.parse(source) for path in paths if "pattern=" in (source := path.read_text())}
    found = [path for path, tree in trees.items() if any(map(constrains_by_pattern, ast.walk(tree)))]
    assert found == [ROOT / "shared/domain/validation.py"]


def test_an_operation_says_what_the_value_should_be(owner):
    message = refused(owner.post("/api/webhooks", json={"repository": "blog"}), 400)
    assert "repository: should be an owner and a name, such as ada/blog" in message


def test_a_setting_says_what_the_value_should_be(configure):
    configure(s3_endpoint="nas:9000")
    with pytest.raises(Invalid, match="VOID_S3_ENDPOINT is 'nas:9000': should be an http"):
        settings()
    configure(s3_endpoint=None)
