"""Groups records into those that can fairly be set against each other."""

import re
from collections import defaultdict

from .methods import Selection
from .problems import Problem
from .records import PLATFORM, SETTING, Record, matrix_label, values
from .schema import JOB, OPTIONAL
from .studies import Study

# How a sweep's reason ends if a plug-in ended the process.
CULPRIT = re.compile(r" in the kernel (\S+) (\S+) (\S+)$")
OF_MATRIX = ("matrix", "tile", "b", "fingerprint", "problem")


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
    culprits = {f[JOB]: found for f in failures if (found := CULPRIT.search(f["reason"] or ""))}
    jobs: dict[str, list[Record]] = defaultdict(list)
    for case in cases:
        if case[JOB] in culprits:
            jobs[case[JOB]].append(case)
    crashed = []
    for job, finished in jobs.items():
        backend, matrix_format, alg = culprits[job].groups()
        setting = values(finished[-1], SETTING)
        default_has_run = any(
            values(case, ("backend", "format", "alg")) == (backend, matrix_format, "default")
            for case in finished
            if values(case, SETTING) == setting
        )
        is_named = default_has_run or finished[0]["alg"] != "default"
        about = {n: v for n, v in finished[-1].items() if n in (*SETTING, *PLATFORM, *OF_MATRIX)}
        method = {
            "backend": backend,
            "format": matrix_format,
            "alg": alg if is_named else "default",
        }
        crashed.append(Record(about | method | {"status": "failed"}))
    return crashed


def note_unfinished(studies: list[Study], failures: list[Record]) -> None:
    """A job that ended before its first case may have belonged to any study of its machine."""
    jobs = [{r[JOB] for problem in study.problems for r in problem.attempts} for study in studies]
    for failure in failures:
        begun = [s for s, own in zip(studies, jobs, strict=True) if failure[JOB] in own]
        for study in begun or [s for s in studies if failure["cpu"] in (None, s.about["cpu"])]:
            study.unfinished.add(matrix_label(failure))


def link_nrhs_series(studies: list[Study]) -> None:
    others = [name for name in SETTING + PLATFORM if name != "nrhs"]
    families: dict[tuple[object, ...], list[Study]] = defaultdict(list)
    for study in studies:
        if study.about["nrhs"]:
            families[values(study.about, others)].append(study)
    for family in families.values():
        family[0].nrhs_series = sorted(family, key=lambda study: int(study.about["nrhs"]))


def group_studies(records: list[Record], selection: Selection) -> list[Study]:
    """The largest first."""
    cases = [record for record in records if record["backend"]]
    failures = [record for record in records if not record["backend"]]
    groups: dict[tuple[object, ...], dict[object, list[Record]]] = defaultdict(dict)
    for record in with_open_fields_filled(cases + crashed_cases(failures, cases)):
        groups[values(record, SETTING + PLATFORM)].setdefault(record["problem"], []).append(record)
    studies = []
    for problems in groups.values():
        listed = [Problem(matrix_label(own[0]), own, selection) for own in problems.values()]
        listed.sort(key=lambda problem: problem.entries)
        studies.append(Study(listed[0].attempts[0], listed, selection))
    studies = sorted((s for s in studies if s.methods), key=lambda study: -len(study.problems))
    note_unfinished(studies, failures)
    link_nrhs_series(studies)
    return studies
