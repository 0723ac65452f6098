"""Tells apart the matrices that share a name, and the builds of a plug-in."""

from collections import defaultdict
from pathlib import PurePosixPath

from .records import Record, matrix_label, short_label

BUILT_IN_BACKENDS = ("ref", "cpu", "cuda", "cusparse")

# These are the components of a matrix's path and of its second factor's.
Paths = tuple[tuple[str, ...], ...]


def path_ends(paths: Paths, depth: int) -> Paths:
    return tuple(parts[-depth:] for parts in paths) if depth else ()


def name_problems(files: list[list[Record]]) -> None:
    """Gives each record a "problem", which is equal for records of the same matrix.

    Within one file, different paths are different matrices. Between files, a path counts only
    with as many of its last components as tell those apart, so that a moved folder matches.
    """
    sources: dict[tuple[object, ...], dict[int, dict[Paths, list[Record]]]] = defaultdict(dict)
    for number, records in enumerate(files):
        groups: dict[tuple[object, ...], list[Record]] = defaultdict(list)
        for record in records:  # A sweep that resumes or grows may spell a path in another way.
            label = matrix_label(record)
            origin = record["job_basis"] or record["job"] or label
            groups[origin, short_label(label), record["fingerprint"]].append(record)
        for first, *others in groups.values():
            label, fingerprint = matrix_label(first), first["fingerprint"]
            name = (short_label(label) if fingerprint else label, fingerprint)
            paths = tuple(PurePosixPath(first[field] or "").parts for field in ("matrix", "b"))
            sources[name].setdefault(number, defaultdict(list))[paths] += [first, *others]
    for source, by_file in sources.items():
        depth = 0
        while any(
            len({path_ends(p, depth) for p in file}) < len(file) for file in by_file.values()
        ):
            depth += 1
        for file in by_file.values():
            for paths, records in file.items():
                problem = (source, path_ends(paths, depth))
                for record in records:
                    record["problem"] = problem


def name_builds(records: list[Record]) -> None:
    """Gives a "build" to the records of each back end that came from plug-ins that differ."""
    digests: dict[str, set[str]] = defaultdict(set)
    for record in records:
        if record["job_plugins"] and record["backend"] not in (None, *BUILT_IN_BACKENDS):
            digests[record["backend"]].add(record["job_plugins"])
    for record in records:
        if record["job_plugins"] and len(digests[record["backend"]]) > 1:
            record["build"] = record["job_plugins"]
