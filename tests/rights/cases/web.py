from tests.rights.table import Case

CASES = [
    Case("capture.many"),
    Case("entities.alike"),
    Case("entities.name"),
    Case("entities.owning_pages"),
    Case("entities.recent"),
]
