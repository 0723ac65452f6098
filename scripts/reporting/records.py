"""Reads spbench's JSON Lines."""

import json
import re
import sys
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import Any

from . import schema

# Index widths share a section of the report, where the fastest stands for a method. A native
# transposed product and one on an explicit transpose are not set against each other.
SETTING = (*(name for name in schema.marked("SETTING") if name != "index"), "transpose")
PLATFORM = ("gpu", "driver", "cusparse", "cpu")
CACHE = ("cached",)
NODE = ("version", "date", "host", "gpu_uuid", "power_limit_watts", "ecc", "mig", "throttle")
STRUCTURE = ("tile", "rows", "cols", "nnz", "longest_row", "row_deviation")
MEASURED = ("time_us", "noise", "cpu_wait", "gflops", "gbps", "peak_gbps", "fill", "joules")
COSTS = ("convert_us", "setup_us", "reorder_us")
OUTCOME = ("status", "reason", "variant", "device", "threads_used", "depends_on_values")
RETRY = (*schema.SCOPE, *schema.VERSION, schema.JOB, schema.ENDING)
USED = (*schema.IDENTITY, *OUTCOME, *STRUCTURE, *MEASURED, *CACHE, *COSTS, *PLATFORM, *NODE)

FOLDERS = re.compile(r"^((?! times ).)*/")
ENDINGS = re.compile(r"(\.(mtx|npz|mat|rb|petsc|smtx|gz|bz2|xz|zst|tar|tgz|zip))+(?=$| )")

# The types that each used field may have. A number must also be finite, and if it is only ever a
# number, not negative.
NUMBER, TEXT, ANYTHING = (int, float), (str,), (str, int, float, bool)
TYPES_OF_KIND = {"COUNT": NUMBER, "FIGURE": NUMBER, "FLAG": ANYTHING, "SCALAR": ANYTHING}
TYPES: dict[str, tuple[type, ...]] = dict.fromkeys(RETRY, ANYTHING)
TYPES |= {f.name: TYPES_OF_KIND.get(f.kind, TEXT) for f in schema.FIELDS if f.name in USED}
TYPES |= {schema.JOB: TEXT, "job_plugins": TEXT, schema.REVISION: NUMBER}


class Record(dict[str, Any]):
    """The used fields that have a value. Any other is None."""

    __slots__ = ()

    def __missing__(self, name: str) -> None:
        return None


class BadInputError(Exception):
    """Its message names the file and the cause."""


def mask_controls(text: str) -> str:
    """As text_mask_controls in C. A lone surrogate is a byte that was no part of a character."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]", "?", text)


@cache
def shared_text(text: str) -> str:
    """One masked copy for all the records that have this text."""
    return mask_controls(text)


def used_fields(fields: dict[str, Any]) -> Record:
    record = Record()
    for name, types in TYPES.items():
        value = fields.get(name)
        if value is None:
            continue
        if type(value) not in types or (types is NUMBER and not 0 <= value <= sys.float_info.max):
            raise ValueError(f"{name} cannot be {json.dumps(value)}")
        record[name] = shared_text(value) if type(value) is str else value
    return record


def parse_record(line: bytes) -> Record:
    try:
        fields = json.loads(line)
    except (ValueError, RecursionError) as error:
        raise ValueError(f"not a whole record as --output=json writes them: {error}") from error
    if not isinstance(fields, dict) or not all(map(fields.get, ("schema", "matrix", "status"))):
        raise ValueError("not a record: it lacks schema, matrix or status")
    if fields["schema"] != 1:
        raise ValueError(f"the record has schema {fields['schema']}, and this script reads 1")
    record = used_fields(fields)
    if record["status"] == "ok" and (record["time_us"] is None or not record["backend"]):
        raise ValueError("the record is ok, but lacks its time_us or its backend")
    if record["trans"] in ("t", "h") and record["backend"] and record["status"] != "ok":
        record["transpose"] = record["transpose"] or "explicit"  # as stored_parse does
    for name in schema.IMPLIED:
        record[name] = record[name] or schema.USUAL[name]
    return record


def each_record(path: Path) -> Iterator[Record]:
    number = 0
    try:
        with path.open("rb") as lines:
            for number, line in enumerate(lines, 1):  # noqa: B007 (the handler below uses it)
                if line.strip():
                    yield parse_record(line)
    except OSError as error:
        raise BadInputError(f"{path}: {error.strerror}") from error
    except ValueError as error:
        raise BadInputError(f"{path}:{number}: {error}") from error


def values(record: Record, names: Iterable[str]) -> tuple[object, ...]:
    return tuple(map(record.get, names))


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
    provisional = {values(r, key) for r in cases if r["status"] in schema.PROVISIONAL}
    final = provisional.intersection(
        values(r, key) for r in cases if r["status"] not in schema.PROVISIONAL
    )

    def is_current(record: Record) -> bool:
        replaced = record["status"] in schema.PROVISIONAL and values(record, key) in final
        replaced |= (record[schema.REVISION] or 0) < revisions[record[schema.JOB]]
        return (
            not replaced and values(record, schema.VERSION) == latest[values(record, schema.SCOPE)]
        )

    return [r for r in cases if not r[schema.JOB] or is_current(r)] + list(failures.values())


def matrix_label(record: Record) -> str:
    tiles = f" (tiled {record['tile']})" if (record["tile"] or 1) > 1 else ""
    operand = f" times {record['b']}" if record["b"] else ""
    return f"{record['matrix']}{tiles}{operand}"


@cache
def short_label(label: str) -> str:
    """Without the matrix's folders and endings."""
    return ENDINGS.sub("", FOLDERS.sub("", label))


def is_doubtful(record: Record) -> bool:
    """As in src/record/doubt.h."""
    return bool((record["noise"] or 0) > 0.05 or (record["cpu_wait"] or 0) > 0.1)


def case_label(record: Record) -> str:
    if not record["backend"]:
        return "the whole matrix"
    alg = record["alg"] if record["alg"] != "default" else None
    threads = f"{record['threads']} threads" if (record["threads"] or 1) > 1 else None
    index = "64-bit" if record["index"] == 64 else None
    size = record["block"] or record["slice"]
    transposed = record["transpose"] and f"({record['transpose']} transpose)"
    build = record["build"] and f"build {record['build']}"
    parts = (record["backend"], record["format"], size, alg, threads, index, transposed, build)
    return " ".join(str(part) for part in parts if part)


def setting_label(record: Record) -> str:
    always = ("op", "type", "timing")
    parts = [str(record[name]) for name in always if record[name]]
    for name in SETTING:
        value = record[name]
        if name in always or value is None or value is False:
            continue
        if value is True:
            parts.append(name.removesuffix("_requested"))
        elif (value if isinstance(value, str) else f"{value:.15g}") != schema.USUAL[name]:
            parts.append(f"{name}={value}")
    return " ".join(parts)
