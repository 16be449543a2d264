"""One printed accuracy against one model's runs: does it reproduce, and does it survive a grouped split?"""

from dataclasses import dataclass
from functools import cached_property

from histobench.auditing.setup import Network, Protocol, Task
from histobench.reproduction import matching
from histobench.reproduction.results import NOT_COMPARABLE, Answer, Apart, Draws, Judgement, judged
from histobench.reproduction.rules import (
    Prediction,
    Tolerance,
    predict_draw,
    reproduction_verdict,
    survival_verdict,
)
from histobench.scoring.intervals import stored
from histobench.study.scores import Entry, Gap
from histobench.study.stored import StoredStudy


@dataclass(frozen=True)
class Rerun:
    """A study's model and task that stand for a claim's."""

    study: StoredStudy
    model: str
    task: str
    claimed_model: Network
    claimed_task: Task
    claimed_protocol: Protocol | None

    @cached_property
    def papers_protocol(self) -> str | None:
        names = [
            name
            for name, ours in self.study.protocols.items()
            if self.claimed_protocol
            and matching.is_protocol(ours, self.claimed_protocol)
            and self._entry(name)
        ]
        return max(names, key=lambda name: len(self._draws(name)), default=None)

    @property
    def protocol(self) -> str | None:
        """The paper's, or else another split by image, whose figures are shown without a verdict."""
        by_image = [name for name, ours in self.study.protocols.items() if ours.by == "image"]
        return self.papers_protocol or next(filter(self._entry, [self.sides[0], *by_image]), None)

    @property
    def sides(self) -> tuple[str | None, str | None]:
        """The protocols of the leakage gap: by image, and by group."""
        names = self.study.scores["leakage_protocols"]
        return names["by_image"], names["by_patient"]

    @cached_property
    def shortfalls(self) -> list[str]:
        """Why no verdict can rest on these runs."""
        reasons = [
            *matching.data_shortfalls(self.study, self.task),
            *self.model_shortfalls(self.claimed_model),
        ]
        if not (self.papers_protocol and self.claimed_protocol):
            return [*reasons, "the paper's protocol was not run"]
        repeats = len(self._draws(self.papers_protocol))
        if repeats < self.claimed_protocol.repeats:
            reasons.append(f"repeats is {repeats}, below {self.claimed_protocol.repeats}")
        return reasons

    def model_shortfalls(self, claimed: Network) -> list[str]:
        model, dataset = self.study.models[self.model], self.study.tasks[self.task].dataset
        return list(matching.model_shortfalls(model, self.task, dataset, claimed, self.claimed_task))

    def failures(self, *protocols: str | None, model: str | None = None) -> tuple[list[str], list[str]]:
        """Runs that rule out a verdict, and runs that only need naming. `model` is another than this one."""
        whose = f"{self.study.models[model].label}: " if model else ""
        fatal: list[str] = []
        remarks: list[str] = []
        for protocol in filter(None, protocols):
            runs = self.study.models[model or self.model].runs_of(self.task, protocol)
            by = self.study.dataset(self.task).unit if self.study.protocols[protocol].grouped else "image"
            counts = {
                "diverged": sum(run.status == "diverged" for run in runs),
                "did not converge": sum(run.converged is False and run.status != "diverged" for run in runs),
                "predicted one class": sum(run.status == "one_class" for run in runs),
            }
            for what, count in counts.items():
                if count:
                    text = f"{whose}{count} of {len(runs)} runs by {by} {what}"
                    (remarks if what == "predicted one class" else fatal).append(text)
        return fatal, remarks

    def against(self, printed: float, tolerance: Tolerance) -> Answer:
        reproduces, survives = self._reproduces(printed, tolerance), self._survives(tolerance)
        if (reproduces["verdict"], survives["verdict"]) == ("lower", "survives"):
            why = "little is lost, but from a score below the printed one"
            survives = judged("inconclusive", why, *survives["reasons"])
        return {
            "model": self.model,
            "task": self.task,
            "rerun": self._rerun(),
            "patients_apart": self._apart(),
            "gap": self._gap["accuracy"] if self._gap else None,
            "reproduces": reproduces,
            "survives": survives,
        }

    def _entry(self, protocol: str | None) -> Entry | None:
        return self.study.entry(self.model, self.task, protocol)

    def _draws(self, protocol: str | None) -> list[float]:
        """One accuracy for each repeat, as a paper would print it: of a single seed."""
        entry = self._entry(protocol)
        passes = entry["passes"] if entry else []
        return [one["accuracy"] for one in passes if one["seed"] == 0 and one["accuracy"] is not None]

    @cached_property
    def _prediction(self) -> Prediction | None:
        """With the spread of single seeds, about the mean of all: the one that the tables show."""
        draws, entry = self._draws(self.protocol), self._entry(self.protocol)
        if not entry or len(draws) < 2:
            return None
        return predict_draw(draws)._replace(mean=entry["over_splits"]["value"] or 0)

    @property
    def _gap(self) -> Gap | None:
        return self.study.gaps(self.task).get(self.model)

    def _rerun(self) -> Draws | None:
        if not (self.protocol and (entry := self._entry(self.protocol))):
            return None
        ours = self._prediction
        return {
            "protocol": self.protocol,
            **entry["over_splits"],
            "next_low": stored(max(ours.mean - ours.reach, 0)) if ours else None,
            "next_high": stored(min(ours.mean + ours.reach, 1)) if ours else None,
        }

    def _apart(self) -> Apart | None:
        if not ((protocol := self.sides[1]) and (entry := self._entry(protocol))):
            return None
        return {
            "protocol": protocol,
            "unit": self.study.dataset(self.task).unit,
            **entry["metrics"]["accuracy"],
        }

    def _reproduces(self, printed: float, tolerance: Tolerance) -> Judgement:
        fatal, remarks = self.failures(self.protocol)
        if reasons := self.shortfalls + fatal:
            return judged(NOT_COMPARABLE, *reasons)
        if not (ours := self._prediction):
            return judged("inconclusive", "one split gives no interval", *remarks)
        verdict, distance = reproduction_verdict(ours, printed, tolerance), ours.mean - printed
        if verdict == "inconclusive":
            remarks.insert(0, f"one more split could lie {100 * ours.reach:.1f} points from our mean")
        elif verdict == "reproduced" and abs(distance) > ours.reach:
            side = "above" if distance > 0 else "below"
            found = f"ours is {100 * abs(distance):.1f} points {side} the printed figure"
            remarks.insert(0, f"{found}: within the margin, but more than the choice of split explains")
        return judged(verdict, *remarks)

    def _survives(self, tolerance: Tolerance) -> Judgement:
        fatal, remarks = self.failures(*self.sides)
        reasons, facts = self.shortfalls + fatal, self.study.dataset(self.task)
        if facts.unit != "patient" and (patients := facts.label_file_patients or facts.patients):
            reasons.append(f"{patients} patients are too few to keep apart")
        if not self._gap:
            return judged(NOT_COMPARABLE, *reasons, "k-fold was not run both by image and by group")
        folds = self.study.protocols[self.sides[0] or ""].folds or 0
        if self.claimed_protocol and folds < self.claimed_protocol.folds:
            reasons.append(f"folds is {folds}, below {self.claimed_protocol.folds}")
        if reasons:
            return judged(NOT_COMPARABLE, *reasons)
        gap = self._gap["accuracy"]
        if gap["value"] is None or gap["low"] is None or gap["high"] is None:
            return judged("inconclusive", self._gap["no_interval"] or "the gap has no interval", *remarks)
        if (apart := self._entry(self.sides[1])) and apart["unlearned"]:
            remarks.append(f"some splits had no image to learn from of: {', '.join(apart['unlearned'])}")
        return judged(survival_verdict(gap["value"], gap["low"], gap["high"], tolerance), *remarks)
