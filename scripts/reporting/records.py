"""Reads spbench's JSON Lines."""

import json
import math
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from . import schema

Record = dict[str, Any]

TEXTS = ("matrix", "status", "reason", "fingerprint", "backend", "format", "alg", "variant", "job")
# Index widths share a section of the report, where the fastest stands for a method. A native
# transposed product and one on an explicit transpose are not set against each other.
SETTING = (*(name for name in schema.marked("SETTING") if name != "index"), "transpose")
PLATFORM = ("gpu", "driver", "cusparse", "cpu")
NUMBERS = ("tile", "nnz", "block", "slice", "index", "threads", "time_us", "noise", "fill")
RATES = ("gflops", "gbps", "peak_gbps", "cpu_wait")
NOTES = ("depends_on_values",)
USED = {*TEXTS, *PLATFORM, *NUMBERS, *RATES, *NOTES}
USED |= {*schema.IDENTITY, *schema.SCOPE, *schema.VERSION, schema.JOB, schema.ENDING}


class BadInputError(Exception):
    """Its message names the file and the cause."""


def mask_controls(text: str) -> str:
    """As text_mask_controls in C. A lone surrogate is a byte that was no part of a character."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]", "?", text)


def is_number(value: object) -> bool:
    return isinstance(value, int | float) and math.isfinite(value) and value >= 0


def parse_record(line: bytes) -> Record:
    """Keeps the fields that the report uses; those that the line lacks become None."""
    try:
        fields = json.loads(line)
    except ValueError as error:
        raise ValueError(f"not a whole record as --output=json writes them: {error}") from error
    if not isinstance(fields, dict) or not all(map(fields.get, ("schema", "matrix", "status"))):
        raise ValueError("not a record: it lacks schema, matrix or status")
    if fields["schema"] != 1:
        raise ValueError(f"the record has schema {fields['schema']}, and this script reads 1")
    record = {name: fields.get(name) for name in sorted(USED)}
    for name, value in record.items():
        if value is not None and not has_right_type(name, value):
            raise ValueError(f"{name} cannot be {json.dumps(value)}")
    if record["status"] == "ok" and (record["time_us"] is None or not record["backend"]):
        raise ValueError("the record is ok, but lacks its time_us or its backend")
    if record["trans"] in ("t", "h") and record["backend"] and record["status"] != "ok":
        record["transpose"] = record["transpose"] or "explicit"  # as stored_parse does
    for name in schema.IMPLIED:
        record[name] = record[name] or schema.USUAL[name]
    return record


def has_right_type(name: str, value: object) -> bool:
    if name in (*NUMBERS, *RATES, schema.REVISION):
        return is_number(value)
    return isinstance(value, str if name in TEXTS + PLATFORM else str | int | float)


def each_record(path: Path) -> Iterator[Record]:
    try:
        lines = path.read_bytes().split(b"\n")
    except OSError as error:
        raise BadInputError(f"{path}: {error.strerror}") from error
    for number, line in enumerate(lines, 1):
        try:
            if line.strip():
                yield parse_record(line)
        except ValueError as error:
            raise BadInputError(f"{path}:{number}: {error}") from error


def values(record: Record, names: Iterable[str]) -> tuple[object, ...]:
    return tuple(record[name] for name in names)


def read_records(path: Path) -> list[Record]:
    """What a later attempt of a sweep has replaced is left out, by the rule in schema.def."""
    cases: list[Record] = []
    failures: dict[str, Record] = {}
    revisions: dict[str, int] = {}
    for record in each_record(path):
        revisions[record[schema.JOB]] = record[schema.REVISION] or 0
        if record[schema.JOB] and not record["backend"]:
            failures[record[schema.JOB]] = record
            continue
        if record[schema.ENDING] is not None:
            failures.pop(record[schema.JOB], None)
        cases.append(record)
    latest = {values(record, schema.SCOPE): values(record, schema.VERSION) for record in cases}
    required = [name for name in schema.IDENTITY if name not in schema.OPTIONAL + schema.PATHS]
    key = (*schema.SCOPE, *schema.VERSION, *required)
    final = {values(r, key) for r in cases if r["status"] not in schema.PROVISIONAL}

    def is_current(record: Record) -> bool:
        replaced = record["status"] in schema.PROVISIONAL and values(record, key) in final
        replaced |= (record[schema.REVISION] or 0) < revisions[record[schema.JOB]]
        return (
            not replaced and values(record, schema.VERSION) == latest[values(record, schema.SCOPE)]
        )

    current = [r for r in cases if not r[schema.JOB] or is_current(r)] + list(failures.values())
    return [
        {name: mask_controls(v) if isinstance(v, str) else v for name, v in record.items()}
        for record in current
    ]


def matrix_label(record: Record) -> str:
    tiles = f" (tiled {record['tile']})" if (record["tile"] or 1) > 1 else ""
    operand = f" times {record['b']}" if record["b"] else ""
    return f"{record['matrix']}{tiles}{operand}"


def case_label(record: Record) -> str:
    if not record["backend"]:
        return "the whole matrix"
    alg = record["alg"] if record["alg"] != "default" else None
    threads = f"{record['threads']} threads" if (record["threads"] or 1) > 1 else None
    index = "64-bit" if record["index"] == 64 else None
    size = record["block"] or record["slice"]
    transposed = record["transpose"] and f"({record['transpose']} transpose)"
    parts = (record["backend"], record["format"], size, alg, threads, index, transposed)
    return " ".join(str(part) for part in parts if part)
