"""One claim: a run, a way to score it, a bar, and perhaps a control that must miss the bar."""

from collections.abc import Sequence
from dataclasses import dataclass

from proofs.digests import config_digest, digest
from proofs.judge import Judge, Return
from proofs.rules import EverySeed, Outcome


@dataclass(frozen=True)
class Proof:
    overrides: str
    bar: float
    judge: Judge = Return()
    under: bool = False  # the score must stay below the bar
    rule: EverySeed = EverySeed()
    control: str | None = None  # added overrides that take the mechanism away
    control_bar: float | None = None  # an easier bar, which the control must miss as well

    @property
    def name(self) -> str:
        """The first two cells of its row."""
        return f"`{self.overrides}` | {self.judge}"

    @property
    def control_overrides(self) -> str | None:
        if self.control is None:
            return None
        changed = [item.split("=")[0] for item in self.control.split()]
        kept = [
            item
            for item in self.overrides.split()
            if not any(item.startswith((f"{key}=", f"{key}.")) for key in changed)
        ]
        return " ".join([*kept, self.control])

    def seeds(self) -> list[int]:
        return self.rule.seeds(self.overrides)

    @property
    def runs(self) -> list[str]:
        """The overrides of every run that it rests on."""
        runs = [self.overrides, self.control_overrides, getattr(self.judge, "control", None)]
        return [overrides for overrides in runs if overrides]

    def digest(self) -> str:
        """Of the claim, and of the config of each of its runs."""
        claim = [self.name, self.bar, self.under, repr(self.rule), self.control_bar]
        return digest([claim, [config_digest(overrides) for overrides in self.runs]])

    def clears(self, score: float, bar: float | None = None) -> bool:
        bar = self.bar if bar is None else bar
        return score < bar if self.under else score >= bar

    def is_met(self, outcomes: Sequence[Outcome], controls: Sequence[Outcome]) -> bool:
        if any(self.clears(control["score"], self.control_bar) for control in controls):
            return False
        return self.rule.holds(outcomes, self.bar, self.clears)
