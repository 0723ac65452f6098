"""A paragraph on the machine, the versions and the method, from what the records say."""

from collections.abc import Iterable, Iterator

from .records import Record, is_doubtful, setting_label
from .studies import Study
from .summary import CONFIDENCE_PERCENT, RESAMPLES

TIMINGS = {
    "warm": "back to back with a warm cache",
    "stream": "back to back, each launched from the host",
    "cold": "one at a time, after the cache was flushed",
}
FIELD_WORDS = {
    "format": "formats",
    "alg": "algorithms",
    "block": "block sizes",
    "slice": "slice heights",
    "index": "index widths",
    "threads": "thread counts",
    "build": "builds",
}


def in_words(items: Iterable[str]) -> str:
    *others, last = items
    return f"{', '.join(others)} and {last}" if others else last


def counted(count: int, one: str, several: str) -> str:
    return f"{count:,} {one if count == 1 else several}"


def distinct(runs: list[Record], name: str) -> list[str]:
    return sorted({str(run[name]) for run in runs if name in run})


def span(least: object, most: object) -> str:
    return f"{least}" if least == most else f"{least} to {most}"


def calls(study: Study) -> str:
    return "solves" if study.setting["triangle"] else "multiplications"


def gpu_sentence(setting: Record, runs: list[Record]) -> str:
    count = len(distinct(runs, "gpu_uuid"))
    details = [setting["driver"] and f"driver {setting['driver']}"]
    if any(run["backend"] == "cusparse" for run in runs):
        details.append(setting["cusparse"] and f"cuSPARSE {setting['cusparse']}")
    if limits := [run["power_limit_watts"] for run in runs if run["power_limit_watts"]]:
        details.append(f"a power limit of {span(round(min(limits)), round(max(limits)))} W")
    for name in ("ecc", "mig"):
        if states := {"on" if run[name] else "off" for run in runs if name in run}:
            details.append(f"{name.upper()} {' or '.join(sorted(states))}")
    facts = list(filter(None, details))
    gpus = f"{count} GPUs, each the" if count > 1 else "the"
    return (
        f"GPU cases ran on {gpus} {setting['gpu']}{f', with {in_words(facts)}' if facts else ''}."
    )


def machine_sentences(setting: Record, runs: list[Record]) -> Iterator[str]:
    versions, days = distinct(runs, "version"), [date[:10] for date in distinct(runs, "date")]
    program = " ".join(["spbench", *([in_words(versions)] if versions else [])])
    yield f"Measurements were made with {program}{f' ({span(days[0], days[-1])})' if days else ''}."
    on_gpu = [run for run in runs if "device" in run]
    if setting["gpu"] and on_gpu:
        yield gpu_sentence(setting, on_gpu)
    if setting["cpu"]:
        threads = [run["threads_used"] for run in runs if run["threads_used"]]
        used = (
            f"; CPU cases used {span(min(threads), max(threads))} of its threads" if threads else ""
        )
        yield f"The host's processor was the {setting['cpu']}{used}."
    watched = [run["throttle"] for run in runs if "throttle" in run]
    if throttled := len(watched) - watched.count("none"):
        yield f"The GPU reported throttling in {throttled:,} of {len(watched):,} runs."
    if 0 < (recorded := sum("power_limit_watts" in run for run in on_gpu)) < len(on_gpu):
        yield f"Only {recorded:,} of the {len(on_gpu):,} runs on the GPU recorded its state."


def measuring_sentences(study: Study, runs: list[Record]) -> Iterator[str]:
    setting, sizes = study.setting, [problem.entries for problem in study.problems]
    yield (
        f"The setting was {setting_label(setting)}, on {counted(len(sizes), 'matrix', 'matrices')} "
        f"with {span(f'{min(sizes):,}', f'{max(sizes):,}')} entries."
    )
    if setting["reorder"] != "none":
        yield (
            f"Every matrix was reordered ({setting['reorder']}) for all methods, the baseline "
            "included; the times and the set-up leave that out."
        )
    if setting["storage"] != setting["type"]:
        yield (
            f"The matrix's values were rounded to {setting['storage']} for all methods, while the "
            f"vectors and sums were {setting['type']}."
        )
    if ignoring := [study.label(m) for m in study.plotted if m in study.ignoring_storage]:
        yield f"On some or all matrices, {in_words(ignoring)} read those in {setting['type']}."
    if setting["transpose"] == "explicit":
        yield "The transpose was formed beforehand, as a part of the set-up."
    if setting["values_only"]:
        yield "Only the values of C were timed: finding its pattern was a part of the set-up."
    if setting["triangle"]:
        yield "Each solve was verified by the backward error of every row."
    manner = TIMINGS.get(setting["timing"])
    yield (
        "Each time is the median of repeated samples"
        f"{f' of {calls(study)} that ran {manner}' if manner else ''}, and leaves out the set-up."
    )
    repeats = [len(case.runs) for method in study.plotted for case in study.cases(method)]
    if max(repeats, default=1) > 1:
        yield f"Cases were run {span(min(repeats), max(repeats))} times, and the median run counts."
    if doubtful := sum(map(is_doubtful, runs)):
        yield (
            f"In {doubtful:,} of {counted(len(runs), 'run', 'runs')} the time is uncertain: its "
            "samples spread by over 5%, or the CPU was busy."
        )
    yield "Only results that agreed with a reference in extended precision count."
    if any(run["joules"] for run in runs):
        yield "Energy is that of the whole GPU, from the energy counter of NVML."


def statistics_sentences(study: Study) -> Iterator[str]:
    methods_by_fields: dict[str, list[str]] = {}
    for method in study.plotted:
        if fields := study.best_of(method):
            methods_by_fields.setdefault(in_words(map(FIELD_WORDS.__getitem__, fields)), []).append(
                method
            )
    for fields_in_words, methods in methods_by_fields.items():
        names = in_words(map(study.label, methods))
        yield f"For {names}, each matrix has the fastest of the {fields_in_words} that were run."
    if packed := [study.label(m) for m in study.plotted if m in study.dependent_on_values]:
        yield f"The times of {in_words(packed)} depend on the values, not only on the pattern."
    if study.baseline:
        yield (
            f"Speed-ups are over {study.label(study.baseline)}, on the matrices where both were "
            f"verified. Means are geometric, with a {CONFIDENCE_PERCENT}% percentile interval from "
            f"{RESAMPLES:,} bootstrap resamples of the matrices."
        )
    yield (
        f"Set-up is the time of the conversion from CSR and the analysis, counted in "
        f"{calls(study)} of the same method."
    )


def describe(study: Study) -> str:
    runs = [run for method in study.plotted for case in study.cases(method) for run in case.runs]
    runs = list({id(run): run for run in runs}.values())  # A group shares its members' runs.
    sentences = [
        *machine_sentences(study.setting, runs),
        *measuring_sentences(study, runs),
        *statistics_sentences(study),
    ]
    if unfinished := len(study.unfinished):
        sentences.append(f"The sweep could not finish {counted(unfinished, 'matrix', 'matrices')}.")
    return " ".join(sentences)
