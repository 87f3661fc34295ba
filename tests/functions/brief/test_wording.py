from types import SimpleNamespace

import pytest

from functions.brief import wording
from functions.diagnosis.models import Cause


@pytest.mark.parametrize(
    ("kind", "message", "words"),
    [
        ("availability", "url: Status 502, expected 200-499", "down restart status 502"),
        (
            "availability",
            "port: Could not connect to 10.0.0.5:5432: connection refused",
            "down restart connection refused",
        ),
        ("availability", "dns: wiki.lan A is empty", "down restart dns wiki lan is empty"),
        ("disk", "disk: /srv is 97% full, expected under 90%", "disk full space srv is"),
        ("ssh-script", 'queue: "stuck" for 12 s', "queue stuck for"),
    ],
)
def test_a_failure_is_looked_up_by_what_was_seen(kind, message, words):
    assert wording.failure_keywords([SimpleNamespace(kind=kind, message=message)]) == words


def test_a_dependency_that_is_down_gives_no_words_to_search_its_runbook_by():
    def keywords(kind, summary):
        return wording.cause_keywords(Cause.model_construct(kind=kind, summary=summary))

    assert keywords("dependency_down", "nas is down, and wiki depends on it") == ""
    assert keywords("disk_full", "/srv has no room").startswith("disk full space")
