"""One printed accuracy against one model's runs: does it reproduce, and does it survive a patient split?"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from histobench.auditing.claims import Network, Protocol, Task
from histobench.reproduction.study import Study

NOT_COMPARABLE = "not comparable"
_TIE = 1e-9


def reproduction_verdict(low: float, high: float, printed: float, margin: float) -> str:
    least, most = printed - margin - _TIE, printed + margin + _TIE
    if least <= low and high <= most:
        return "reproduced"
    return "higher" if low > most else "lower" if high < least else "inconclusive"


def survival_verdict(low: float, high: float, margin: float) -> str:
    return "survives" if high < margin else "drops" if low > margin else "inconclusive"


def judged(verdict: str, *reasons: str) -> dict[str, Any]:
    return {"verdict": verdict, "reasons": list(reasons)}


@dataclass(frozen=True)
class Rerun:
    """A study's model and task that stand for a claim's."""

    study: Study
    model: str
    task: str
    network: Network
    claimed_task: Task
    claimed_protocol: Protocol | None

    @cached_property
    def papers_protocol(self) -> str | None:
        names = [name for name in self.study.protocols_like(self.claimed_protocol) if self._entry(name)]
        return max(names, key=lambda name: self.study.params["protocols"][name]["repeats"], default=None)

    @property
    def protocol(self) -> str | None:
        """The paper's, or else another split by image, whose figures are shown without a verdict."""
        by_image = [name for name, p in self.study.params["protocols"].items() if p["by"] == "image"]
        others = filter(self._entry, [self.study.kfold("image"), *by_image])
        return self.papers_protocol or next(others, None)

    @cached_property
    def shortfalls(self) -> list[str]:
        """Why no verdict can rest on these runs."""
        reasons = [
            *self.study.data_shortfalls(self.task),
            *self.study.model_shortfalls(self.model, self.task, self.network, self.claimed_task),
        ]
        if not (self.papers_protocol and self.claimed_protocol):
            return [*reasons, "the paper's protocol was not run"]
        repeats = self.study.params["protocols"][self.papers_protocol]["repeats"]
        if repeats < self.claimed_protocol.repeats:
            reasons.append(f"repeats is {repeats}, below {self.claimed_protocol.repeats}")
        return reasons

    def against(self, printed: float, margin: float) -> dict[str, Any]:
        entry, by_patient = self._entry(self.protocol), self.study.kfold("patient")
        apart = self._entry(by_patient)
        unit = self.study.dataset(self.task)["unit"]
        return {
            "model": self.model,
            "task": self.task,
            "rerun": entry and {"protocol": self.protocol, **entry["over_splits"]},
            "patients_apart": apart
            and {"protocol": by_patient, "unit": unit, **apart["metrics"]["accuracy"]},
            "gap": self._leakage and self._leakage["accuracy"],
            "reproduces": self._reproduces(printed, margin),
            "survives": self._survives(margin),
        }

    def _entry(self, protocol: str | None) -> dict[str, Any] | None:
        return self.study.entry(self.model, self.task, protocol)

    @property
    def _leakage(self) -> dict[str, Any] | None:
        return self.study.scores["leakage"].get(self.model, {}).get(self.task)

    def _failed(self, status: str, *protocols: str | None) -> list[str]:
        return self.study.failed_runs(self.model, self.task, list(protocols), status)

    def _reproduces(self, printed: float, margin: float) -> dict[str, Any]:
        entry = self._entry(self.protocol)
        reasons = self.shortfalls + self._failed("diverged", self.protocol)
        if reasons or not entry:
            return judged(NOT_COMPARABLE, *reasons)
        remarks, mean = self._failed("one_class", self.protocol), entry["over_splits"]
        if mean["low"] is None:
            return judged("inconclusive", "one split gives no interval", *remarks)
        return judged(reproduction_verdict(mean["low"], mean["high"], printed, margin), *remarks)

    def _survives(self, margin: float) -> dict[str, Any]:
        sides = self.study.kfold("image"), self.study.kfold("patient")
        reasons = self.shortfalls + self._failed("diverged", *sides)
        facts, folds = self.study.dataset(self.task), self.study.params["split"]["folds"]
        if facts["unit"] != "patient":
            patients = facts.get("label_file_patients", facts["patients"])
            reasons.append(f"{patients} patients are too few to keep apart")
        if self.claimed_protocol and folds < self.claimed_protocol.folds:
            reasons.append(f"folds is {folds}, below {self.claimed_protocol.folds}")
        if not self._leakage:
            return judged(NOT_COMPARABLE, *reasons, "k-fold was not run both by image and by patient")
        if reasons:
            return judged(NOT_COMPARABLE, *reasons)
        remarks, gap = self._failed("one_class", *sides), self._leakage["accuracy"]
        if gap["low"] is None:
            return judged("inconclusive", self._leakage["no_interval"] or "the gap has no interval", *remarks)
        return judged(survival_verdict(gap["low"], gap["high"], margin), *remarks)
