"""Reads spbench's JSON Lines."""

import json
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

Record = dict[str, Any]

TEXTS = ("matrix", "status", "reason", "fingerprint", "backend", "format", "alg", "variant", "job")
SETTING = ("op", "type", "trans", "nrhs", "layout", "alpha", "beta", "timing")
PLATFORM = ("gpu", "driver", "cusparse", "cpu")
NUMBERS = ("tile", "nnz", "block", "slice", "index", "threads", "time_us", "noise", "fill")
RATES = ("gflops", "gbps", "peak_gbps")


class BadInputError(Exception):
    """Its message names the file and the cause."""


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
    names = (
        *TEXTS,
        *SETTING,
        *PLATFORM,
        *NUMBERS,
        *RATES,
        "b",
        "transpose",
        "job_exit",
        "job_bytes",
    )
    record = {name: fields.get(name) for name in names}
    for name, value in record.items():
        if value is not None and not has_right_type(name, value):
            raise ValueError(f"{name} cannot be {json.dumps(value)}")
    if record["status"] == "ok" and (record["time_us"] is None or not record["backend"]):
        raise ValueError("the record is ok, but lacks its time_us or its backend")
    return record


def has_right_type(name: str, value: object) -> bool:
    if name in NUMBERS + RATES:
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


def job_on_platform(record: Record) -> tuple[object, ...]:
    return record["job"], record["cusparse"], record["gpu"]


def case_in_job(record: Record) -> tuple[object, ...]:
    names = ("backend", "format", "alg", "block", "slice", "index", "threads", *SETTING)
    return *job_on_platform(record), *(record[name] for name in names)


def read_records(path: Path) -> list[Record]:
    """What a later attempt of a sweep has replaced is left out."""
    cases: list[Record] = []
    failures: dict[str, Record] = {}
    for record in each_record(path):
        if record["job"] and not record["backend"]:
            failures[record["job"]] = record
            continue
        if record["job_exit"] is not None:
            failures.pop(record["job"], None)
        cases.append(record)
    sizes = {job_on_platform(record): record["job_bytes"] for record in cases}
    current = [r for r in cases if not r["job"] or r["job_bytes"] == sizes[job_on_platform(r)]]
    ran = {case_in_job(r) for r in current if r["job"] and r["status"] != "no_memory"}
    kept = [r for r in current if r["status"] != "no_memory" or case_in_job(r) not in ran]
    return kept + list(failures.values())


def matrix_label(record: Record) -> str:
    tiles = f" (tiled {record['tile']})" if (record["tile"] or 1) > 1 else ""
    operand = f" times {record['b']}" if record["b"] else ""
    name = f"{record['matrix']}{tiles}{operand}"
    return "".join(letter if letter.isprintable() else "?" for letter in name)


def case_label(record: Record) -> str:
    if not record["backend"]:
        return "the whole matrix"
    alg = record["alg"] if record["alg"] != "default" else None
    threads = f"{record['threads']} threads" if (record["threads"] or 1) > 1 else None
    index = "64-bit" if record["index"] == 64 else None
    size = record["block"] or record["slice"]
    transposed = "on an explicit transpose" if record["transpose"] == "explicit" else None
    parts = (record["backend"], record["format"], size, alg, threads, index, transposed)
    return " ".join(str(part) for part in parts if part)
