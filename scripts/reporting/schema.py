"""A case's identity and the rule for retries, from the file that spbench is compiled with."""

import re
from dataclasses import dataclass
from pathlib import Path

SOURCE = Path(__file__).with_name("schema.def").read_text(encoding="utf-8")


@dataclass(frozen=True)
class Field:
    name: str
    kind: str
    marks: list[str]
    usual: str | None


FIELDS = [
    Field(name, kind, marks.split(" | "), None if usual == "NULL" else usual.strip('"'))
    for name, kind, marks, usual in re.findall(r"^FIELD\((.*), (.*), (.*), (.*)\)$", SOURCE, re.M)
]


def marked(*marks: str) -> tuple[str, ...]:
    """The fields that have any of the marks."""
    return tuple(field.name for field in FIELDS if set(marks) & set(field.marks))


def retry_rule(part: str) -> tuple[str, ...]:
    return tuple(re.findall(rf"^RETRY\({part}, (\w+)\)$", SOURCE, re.M))


IDENTITY = marked("INPUT", "SETTING", "METHOD")
OPTIONAL, IMPLIED = marked("OPTIONAL"), marked("IMPLIED")
PATHS = tuple(field.name for field in FIELDS if field.kind == "PATH")  # a job has many spellings
USUAL = {field.name: field.usual for field in FIELDS}
(JOB,), (ENDING,), (REVISION,) = map(retry_rule, ("JOB", "ENDING", "REVISION"))
SCOPE, VERSION, PROVISIONAL = map(retry_rule, ("SCOPE", "VERSION", "PROVISIONAL"))
