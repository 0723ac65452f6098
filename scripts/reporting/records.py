"""Reads spbench's JSON Lines. Every Python script takes its records from here."""

import json
import re
import sys
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import Any

# spbench is compiled with this file. It has the name, kind, marks and usual value of each field.
SCHEMA = Path(__file__).with_name("schema.def").read_text(encoding="utf-8")
FIELDS = re.findall(r'^FIELD\((\w+), (\w+), (.*), "?(.*?)"?\)$', SCHEMA, re.M)
USUAL = {name: usual for name, _, _, usual in FIELDS} | {"values_only": ""}


def marked(*marks: str) -> tuple[str, ...]:
    """The fields that have any of the marks."""
    return tuple(name for name, _, text, _ in FIELDS if set(marks) & set(text.split(" | ")))


IDENTITY = marked("INPUT", "SETTING", "METHOD")
OPTIONAL, IMPLIED = marked("OPTIONAL"), marked("IMPLIED")
# Index widths share a section of the report, where the fastest stands for a method. A native
# transposed product and one on an explicit transpose are not set against each other, nor are a
# whole sparse product and its values alone.
SETTING = (*(name for name in marked("SETTING") if name != "index"), "transpose", "values_only")
PLATFORM = ("gpu", "driver", "cusparse", "cpu")
NODE = ("version", "date", "host", "gpu_uuid", "power_limit_watts", "ecc", "mig", "throttle")
STRUCTURE = ("tile", "rows", "cols", "nnz", "longest_row", "row_deviation")
MEASURED = ("time_us", "noise", "cpu_wait", "gflops", "gbps", "peak_gbps", "fill", "joules")
SAMPLES = ("time_min_us", "calibration_us")
COSTS = ("convert_us", "setup_us", "reorder_us", "bytes")
STORAGE = ("storage", "storage_used", "storage_err")
PRODUCT = ("products", "c_nnz", "workspace", "levels")
REUSE_ALGS = ("reuse-det", "reuse-nondet")
OUTCOME = ("status", "reason", "variant", "device", "threads_used", "depends_on_values")
# A sweep's cases replace one another within a scope, if they are of another version of the job.
SCOPE, VERSION = ("job", "cusparse", "gpu"), ("job_bytes", "job_revision")
USED = (*IDENTITY, *OUTCOME, *STRUCTURE, *MEASURED, "cached", *COSTS, *PRODUCT, *PLATFORM, *NODE)
USED += STORAGE

FOLDERS = re.compile(r"^((?! times ).)*/")
ENDINGS = re.compile(r"(\.(mtx|npz|mat|rb|petsc|smtx|gz|bz2|xz|zst|tar|tgz|zip))+(?=$| )")

# A used field may have these types. One that is always a number must be finite and not negative.
NUMBER, TEXT, ANYTHING = (int, float), (str,), (str, int, float, bool)
TYPES_OF_KIND = {"COUNT": NUMBER, "FIGURE": NUMBER, "FLAG": ANYTHING, "SCALAR": ANYTHING}
TYPES = {
    name: TYPES_OF_KIND.get(kind, TEXT) for name, kind, _, _ in FIELDS if name in USED + SAMPLES
}
TYPES |= {"job": TEXT, "job_basis": TEXT, "job_plugins": TEXT, "job_revision": NUMBER}
TYPES |= {
    "job_bytes": ANYTHING,
    "job_exit": ANYTHING,
    "job_source": TEXT,
    "job_source_digest": TEXT,
}


class Record(dict[str, Any]):
    """The used fields that have a value. Any other is None."""

    __slots__ = ()

    def __missing__(self, name: str) -> None:
        return None


class BadInputError(Exception):
    """Its message names the file and the cause."""


def mask_controls(text: str) -> str:
    """Replaces control characters, and the surrogates that stand for stray bytes, by "?"."""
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


def labels_text(labels: object) -> str:
    """The labels stay JSON, so that records can share them and CSV has one cell for them."""
    if not isinstance(labels, dict) or not all(isinstance(text, str) for text in labels.values()):
        raise ValueError(f"labels cannot be {json.dumps(labels)}")
    return shared_text(json.dumps(labels, ensure_ascii=False, separators=(",", ":")))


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
    if fields.get("labels") is not None:
        record["labels"] = labels_text(fields["labels"])
    if record["status"] == "ok" and (record["time_us"] is None or not record["backend"]):
        raise ValueError("the record is ok, but lacks its time_us or its backend")
    if record["trans"] in ("t", "h") and record["backend"] and record["status"] != "ok":
        record["transpose"] = record["transpose"] or "explicit"  # Release 0.1.0 left it out.
    if record["alg"] in REUSE_ALGS:  # The rule is that of src/report/group.c.
        record["values_only"] = record["alg"]
    elif (record["variant"] or "").endswith("-values"):
        record["values_only"] = True
    if record["c_nnz"] and record["products"]:
        record["products_per_entry"] = record["products"] / record["c_nnz"]
    for name in IMPLIED:
        record[name] = record[name] or USUAL[name]
    if record["type"]:
        record["storage"] = record["storage"] or record["type"]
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
    return without_replaced(list(each_record(path)))


def read_steps(path: Path, key: str) -> list[Record]:
    """The records that have the label, with its value as their "step". No step replaces another."""
    steps: dict[str, list[Record]] = {}
    for record in each_record(path):
        if step := json.loads(record["labels"] or "{}").get(key):
            record["step"] = shared_text(step)
            steps.setdefault(step, []).append(record)
    return [record for records in steps.values() for record in without_replaced(records)]


def without_replaced(records: list[Record]) -> list[Record]:
    """Leaves out what a later attempt of a sweep has replaced, as src/record/results.c does."""
    cases = [record for record in records if record["backend"]]
    last_of_job = {record["job"]: record for record in records}
    last_ending = {r["job"]: r for r in records if not r["backend"] or "job_exit" in r}
    last_of_scope = {values(record, SCOPE): record for record in cases}

    def is_outdated(record: Record) -> bool:
        if not record["backend"]:
            return record is not last_ending[record["job"]]
        is_revised = (record["job_revision"] or 0) < (
            last_of_job[record["job"]]["job_revision"] or 0
        )
        return is_revised or values(record, VERSION) != values(
            last_of_scope[values(record, SCOPE)], VERSION
        )

    last_of_source = {r["job_source"]: at for at, r in enumerate(records) if r["backend"]}

    def is_superseded(at: int, record: Record) -> bool:
        """Whether another job has since run with other contents of the same files."""
        last = last_of_source.get(record["job_source"], at) if record["job_source"] else at
        names = ("job", "job_source_digest")
        return last > at and all(records[last][name] != record[name] for name in names)

    # The job stands for the paths, which a resumed sweep may spell in another way.
    case_fields = [name for name in (*SCOPE, *IDENTITY) if name not in ("matrix", "b", *OPTIONAL)]
    records = [
        record
        for at, record in enumerate(records)
        if not record["job"] or not (is_outdated(record) or is_superseded(at, record))
    ]
    provisional = [r for r in records if r["job"] and r["backend"] and r["status"] == "no_memory"]
    jobs = {record["job"] for record in provisional}
    final = {
        values(r, case_fields) for r in records if r["job"] in jobs and r["status"] != "no_memory"
    }
    replaced = {id(record) for record in provisional if values(record, case_fields) in final}
    return [record for record in records if id(record) not in replaced]


def read_verified(path: Path) -> list[Record]:
    """The verified records, for a table that must not be made from a run with a failure."""
    try:
        records = read_records(path)
    except BadInputError as error:
        sys.exit(str(error))
    for record in records:
        if record["status"] not in ("ok", "unsupported", "no_memory"):
            sys.exit(f"{path}: {matrix_label(record)}: {case_label(record)} is {record['status']}")
    return [record for record in records if record["status"] == "ok"]


def matrix_label(record: Record) -> str:
    tiles = f" (tiled {record['tile']})" if (record["tile"] or 1) > 1 else ""
    operand = f" times {record['b']}" if record["b"] else ""
    return f"{record['matrix']}{tiles}{operand}"


@cache
def short_label(label: str) -> str:
    """The label without the matrix's folders and endings."""
    return ENDINGS.sub("", FOLDERS.sub("", label))


def ignores_storage(record: Record) -> bool:
    """Whether the kernel read the rounded values in the full type."""
    return record["storage_used"] not in (None, record["storage"])


def is_unclaimed(record: Record) -> bool:
    """Whether the back end never offered this case. The words are those of src/plan/selection.c."""
    pattern = rf"{re.escape(record['backend'] or '')} has no .* kernel for "
    return record["status"] == "unsupported" and bool(re.match(pattern, record["reason"] or ""))


def is_doubtful(record: Record) -> bool:
    """The limits are those of src/record/doubt.h."""
    return bool((record["noise"] or 0) > 0.05 or (record["cpu_wait"] or 0) > 0.1)


def case_label(record: Record) -> str:
    step = f" at {record['step']}" if record["step"] else ""
    if not record["backend"]:
        return "the whole matrix" + step
    alg = record["alg"] if record["alg"] != "default" else None
    threads = f"on {record['threads']} threads" if (record["threads"] or 1) > 1 else None
    index = "64-bit" if record["index"] == 64 else None
    size = record["block"] or record["slice"]
    transposed = record["transpose"] and f"({record['transpose']} transpose)"
    build = record["build"] and f"build {record['build']}"
    parts = (record["backend"], record["format"], size, alg, threads, index, transposed, build)
    return " ".join(str(part) for part in parts if part) + step


def setting_label(record: Record) -> str:
    always = ("op", "type", "timing")
    parts = [str(record[name]) for name in always if record[name]]
    for name in SETTING:
        value = record[name]
        if (
            name in always
            or value is None
            or value is False
            or (name == "storage" and value == record["type"])
        ):
            continue
        if value is True:
            parts.append(name.removesuffix("_requested"))
        elif (value if isinstance(value, str) else f"{value:.15g}") != USUAL[name]:
            parts.append(f"{name}={value}")
    return " ".join(parts)
