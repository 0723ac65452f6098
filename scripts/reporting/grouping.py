"""Groups records into those that can fairly be set against each other."""

import re
from collections import defaultdict

from .methods import Selection
from .problems import Problem
from .records import OPTIONAL, PLATFORM, SETTING, Record, matrix_label, values
from .studies import Study

# A sweep's reason ends so if a plug-in ended the process.
CULPRIT = re.compile(r" in the kernel (\S+) (\S+) (\S+)$")
INHERITED = (*SETTING, *PLATFORM, "matrix", "tile", "b", "fingerprint", "problem")


def with_open_fields_filled(records: list[Record]) -> list[Record]:
    """A record that lacks such a field is repeated for each value that its setting has.

    They are those that older records lack, and the version of a cuSPARSE that a run did not load.
    """
    open_fields = ["cusparse", *(name for name in SETTING if name in OPTIONAL)]
    for at, name in enumerate(open_fields):
        settled = [other for other in SETTING + PLATFORM if other not in open_fields[at:]]
        seen: dict[tuple[object, ...], dict[object, None]] = defaultdict(dict)
        for record in records:
            if name in record:
                seen[values(record, settled)][record[name]] = None
        completed = []
        for record in records:
            known = () if name in record else seen[values(record, settled)]
            completed += [Record(record | {name: value}) for value in known] or [record]
        records = completed
    return records


def crashed_cases(failures: list[Record], cases: list[Record]) -> list[Record]:
    """A failed case for each kernel that ended a sweep's job, in the setting that ran last."""
    jobs: dict[str, list[Record]] = defaultdict(list)
    for case in cases:
        for name in ("job", "job_basis"):
            if case[name]:
                jobs[case[name]].append(case)
    crashed = []
    for failure in failures:
        # In a sweep that has grown, the cases before the crash may all be an earlier job's.
        finished = jobs[failure["job"]] or jobs[failure["job_basis"]]
        if not finished or not (culprit := CULPRIT.search(failure["reason"] or "")):
            continue
        backend, matrix_format, alg = culprit.groups()
        setting = values(finished[-1], SETTING)
        default_has_run = any(
            values(case, ("backend", "format", "alg")) == (backend, matrix_format, "default")
            for case in finished
            if values(case, SETTING) == setting
        )
        is_named = default_has_run or finished[0]["alg"] != "default"
        crash = Record({name: finished[-1][name] for name in INHERITED if name in finished[-1]})
        crash.update(backend=backend, format=matrix_format, status="failed")
        crash["alg"] = alg if is_named else "default"
        crashed.append(crash)
    return crashed


def note_unfinished(studies: list[Study], failures: list[Record]) -> None:
    """A job that ended before its first case may have belonged to any study of its machine."""
    jobs = [{r["job"] for problem in study.problems for r in problem.attempts} for study in studies]
    for failure in failures:
        begun = [s for s, ids in zip(studies, jobs, strict=True) if failure["job"] in ids]
        for study in begun or [s for s in studies if failure["cpu"] in (None, s.setting["cpu"])]:
            study.unfinished.add(matrix_label(failure))


def families_by(studies: list[Study], *varied: str) -> list[list[Study]]:
    """Groups the studies that have these fields and differ in no other."""
    others = [name for name in SETTING + PLATFORM if name not in varied]
    families: dict[tuple[object, ...], list[Study]] = defaultdict(list)
    for study in studies:
        if all(values(study.setting, varied)):
            families[values(study.setting, others)].append(study)
    return list(families.values())


def link_nrhs_series(studies: list[Study]) -> None:
    for family in families_by(studies, "nrhs"):
        family[0].nrhs_series = sorted(family, key=lambda study: int(study.setting["nrhs"]))


def group_studies(records: list[Record], selection: Selection) -> list[Study]:
    """The study with the most matrices comes first."""
    cases = [record for record in records if record["backend"]]
    failures = [record for record in records if not record["backend"]]
    groups: dict[tuple[object, ...], dict[object, list[Record]]] = defaultdict(dict)
    for record in with_open_fields_filled(cases + crashed_cases(failures, cases)):
        groups[values(record, SETTING + PLATFORM)].setdefault(record["problem"], []).append(record)
    studies = []
    for problems in groups.values():
        by_size = [Problem(matrix_label(runs[0]), runs, selection) for runs in problems.values()]
        by_size.sort(key=lambda problem: problem.entries)
        studies.append(Study(by_size[0].attempts[0], by_size, selection))
    studies = [study for study in studies if study.methods]
    for family in families_by(studies, "type", "storage"):
        family[0].precisions = family
    studies.sort(key=lambda study: -len(study.problems))
    note_unfinished(studies, failures)
    link_nrhs_series(studies)
    return studies
