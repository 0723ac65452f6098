"""The methods of one section of the report, and which of them it shows."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

from .methods import (
    BEST_CUSPARSE,
    CUSPARSE_CSR,
    REFERENCE,
    TUNABLE,
    Selection,
    is_packed,
    method_name,
    natural_order,
)
from .problems import Case, Problem
from .records import Record, ignores_storage, setting_label, short_label

MOST_LEADING = 6  # More bars than this in a group cannot be told apart.


@dataclass
class Study:
    """Problems with the same operation, type and timing, on the same machine and libraries."""

    setting: Record
    problems: list[Problem]
    selection: Selection
    unfinished: set[str] = field(default_factory=set)  # A sweep gave up on these matrices.
    # The first of the studies that differ only in nrhs has them all here, by rising nrhs.
    nrhs_series: list["Study"] = field(default_factory=list, repr=False, compare=False)
    # The same holds for the studies that differ only in type and storage, in the records' order.
    precisions: list["Study"] = field(default_factory=list, repr=False, compare=False)

    def titled(self, setting: Record) -> str:
        library = self.setting["cusparse"] and f"cuSPARSE {self.setting['cusparse']}"
        parts = [setting_label(setting), self.setting["gpu"] or self.setting["cpu"], library]
        return ", ".join(part for part in parts if part)

    @property
    def title(self) -> str:
        return self.titled(self.setting)

    @cached_property
    def short_names(self) -> list[str]:
        """The problems' names without folders, endings or second factors, if they stay distinct."""
        names = [problem.name for problem in self.problems]
        short = list(map(short_label, names))
        choices = [name.partition(" times ")[0] for name in short], short, names
        return next(choice for choice in choices if len(set(choice)) == len(set(names)))

    def cases(self, method: str) -> Iterator[Case]:
        return (problem.methods[method] for problem in self.problems if method in problem.methods)

    @cached_property
    def methods(self) -> list[str]:
        """The methods with a verified case."""
        return sorted({method for p in self.problems for method in p.methods}, key=natural_order)

    @cached_property
    def examples(self) -> dict[str, Record]:
        """A record of each method that was tried, groups aside."""
        return {self.selection.method_of(r): r for p in self.problems for r in p.attempts}

    @cached_property
    def attempted(self) -> list[str]:
        names = {*self.methods, *(name for p in self.problems for name in p.setbacks)}
        return sorted(names, key=natural_order)

    def named(self, name: str | None) -> str | None:
        """The verified method of that name, or else the only one whose name begins so."""
        if name in self.methods:
            return name
        longer = [m for m in self.methods if name and " " in name and m.startswith(f"{name} ")]
        return longer[0] if len(longer) == 1 else None

    def chosen_by(self, name: str) -> list[str]:
        """The methods that a name in --methods stands for, verified or not."""
        parts = [
            method
            for method in self.attempted
            if method == name
            or (method in self.examples and self.selection.unsplit(self.examples[method]) == name)
        ]
        return parts or list(filter(None, [self.named(name)]))

    @cached_property
    def chosen(self) -> list[str]:
        return list(dict.fromkeys(m for n in self.selection.chosen for m in self.chosen_by(n)))

    def has_default(self, method: str) -> bool:
        """Whether the method is a named algorithm whose default was verified too."""
        if method not in self.examples:
            return False
        split = (*self.selection.split, "build")
        default = method_name(self.examples[method], with_alg=False, split=split)
        return default != method and default in self.methods

    @cached_property
    def shown(self) -> list[str]:
        """The methods of the figures and of the tables for papers."""
        needed = list(filter(None, (self.subject, *self.baselines)))
        if self.selection.chosen:
            return list(dict.fromkeys((*self.chosen, *needed)))
        every_alg = "alg" in self.selection.split
        failed = {m for p in self.problems for m in p.setbacks if p.setbacks[m] == "failed"}
        has_run = (
            method for method in self.attempted if method in self.methods or method in failed
        )
        return [m for m in has_run if every_alg or m in needed or not self.has_default(m)]

    @cached_property
    def plotted(self) -> list[str]:
        return [method for method in self.shown if method in self.methods]

    def label(self, method: str) -> str:
        """The parts of a split method share its label, and keep what tells them apart."""
        labels = self.selection.labels
        if method in labels:
            return labels[method]
        for name, label in labels.items():
            if self.named(name) == method:
                return label
            if method in self.chosen_by(name):
                return label + method.removeprefix(name)
        return method

    def best_of(self, method: str) -> list[str]:
        """The fields in which the method's fastest case was picked from several."""
        picks = [cases for p in self.problems if len(cases := p.choices.get(method, [])) > 1]
        return [
            name
            for name in ("format", "alg", *TUNABLE, "build")
            if any(len({case.record[name] for case in cases} - {None}) > 1 for cases in picks)
        ]

    @cached_property
    def dependent_on_values(self) -> list[str]:
        return [m for m in self.methods if any(is_packed(case.record) for case in self.cases(m))]

    @cached_property
    def ignoring_storage(self) -> list[str]:
        return [m for m in self.methods if any(ignores_storage(c.record) for c in self.cases(m))]

    @cached_property
    def baselines(self) -> list[str]:
        """A baseline that was asked for is never replaced by another, even where it did not run."""
        if self.selection.baseline:
            return list(filter(None, [self.named(self.selection.baseline)]))
        on_gpu = [name for name in (CUSPARSE_CSR, BEST_CUSPARSE) if name in self.methods]
        if self.selection.chosen:
            on_gpu = on_gpu[-1:]
        return on_gpu or list(filter(None, [self.named(REFERENCE)]))

    @property
    def baseline(self) -> str | None:
        """The baseline to use where there is room for only one."""
        return self.baselines[-1] if self.baselines else None

    @cached_property
    def subject(self) -> str | None:
        """The method whose speed-up is shown: the one asked about, else spbench's own."""
        if choice := self.named(self.selection.subject):
            return choice
        built_in = [f"{end} {form}" for end in ("cuda", "cpu") for form in ("tuned", "csr", "bsr")]
        names = self.chosen if self.selection.chosen else built_in + self.methods
        rivals = filter(None, map(self.named, names))
        excluded = self.baselines if self.selection.chosen else (*self.baselines, REFERENCE)
        return next((name for name in rivals if name not in excluded), None)

    @property
    def packed_subject(self) -> str | None:
        """The packed method of the subject's back end, whose speed-up is shown separately."""
        packed = self.named(f"{(self.subject or '').partition(' ')[0]} packed")
        is_rival = packed in self.shown and packed not in (self.subject, *self.baselines)
        return packed if is_rival else None

    @property
    def leading(self) -> list[str]:
        """The methods of a figure that has bars for each matrix."""
        names = dict.fromkeys((*self.featured, *self.baselines, *self.plotted))
        plotted = [name for name in names if name in self.plotted]
        return plotted if self.selection.chosen else plotted[:MOST_LEADING]

    @property
    def featured(self) -> list[str]:
        """The methods whose speed-up is given for each matrix."""
        names = filter(None, (*self.chosen, self.subject, self.packed_subject))
        return [name for name in dict.fromkeys(names) if name != self.baseline]
