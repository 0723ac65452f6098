"""What counts as one method, and which methods the user has asked about."""

import re
from dataclasses import dataclass, field
from functools import cached_property

from .records import Record

BEST_CUSPARSE = "best cuSPARSE"
CUSPARSE_CSR = "cusparse csr"
REFERENCE = "ref csr"
TUNABLE = ("block", "slice", "index", "threads")  # A method stands for its fastest of these.
SPLITS = ("alg", *TUNABLE)


def canonical(name: str) -> str:
    is_best_cusparse = name.lower().replace("-", " ").split() == ["best", "cusparse"]
    return BEST_CUSPARSE if is_best_cusparse else " ".join(name.split())


def natural_order(name: str) -> list[str | int]:
    """Puts "block 2" before "block 16"."""
    return [int(part) if at % 2 else part for at, part in enumerate(re.split("([0-9]{1,9})", name))]


def is_packed(record: Record) -> bool:
    """Whether the time may hold for this matrix's values only."""
    return bool(record["format"] == "packed" or record["depends_on_values"])


def is_in_group(record: Record, group: str) -> bool:
    """A group is such as "best cuda" or "best cusparse csr". Packed cases must be asked for."""
    words = group.replace("cuSPARSE", "cusparse").split()[1:]
    is_named = words == [record["backend"], record["format"]][: len(words)]
    return is_named and ("packed" in words or not is_packed(record))


def method_name(record: Record, with_alg: bool = True, split: tuple[str, ...] = ()) -> str:
    """A back end and a format, the algorithm unless it is the default, and what it is split by."""
    alg = record["alg"] if with_alg and record["alg"] != "default" else None
    fields = [name for name in (*TUNABLE, "build") if name in split and record[name]]
    parts = [f"{name} {record[name]}" for name in fields]
    return " ".join(filter(None, (record["backend"], record["format"], alg, *parts)))


@dataclass
class Selection:
    """What the options --method, --baseline, --methods, --name and --split ask for."""

    subject: str | None = None
    baseline: str | None = None
    chosen: list[str] = field(default_factory=list)
    labels: dict[str, str] = field(default_factory=dict)
    split: tuple[str, ...] = ()

    @cached_property
    def groups(self) -> list[str]:
        """The methods that are the best of several."""
        names = filter(None, (BEST_CUSPARSE, self.subject, self.baseline, *self.chosen))
        return [name for name in dict.fromkeys(names) if name.startswith("best ")]

    def method_of(self, record: Record) -> str:
        return method_name(record, split=(*self.split, "build"))

    def unsplit(self, record: Record) -> str:
        """The name by which all the parts of a split method can be chosen."""
        return method_name(record, with_alg="alg" not in self.split)
