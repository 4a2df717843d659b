"""What is trained, how it is judged, and the bar that every seed must clear."""

from dataclasses import dataclass
from typing import Any

SEEDS = (101, 102, 103)  # presets are tuned on seeds below 100


@dataclass(frozen=True)
class Proof:
    overrides: str
    bar: float
    statistic: str = "mean"  # of the episodes' returns; see judge.STATISTICS
    episodes: int = 100
    risk_level: float | None = None
    is_control: bool = False  # must stay below the bar
    label: str = ""

    @property
    def name(self) -> str:
        return f"`{self.overrides}`{self.label}"


def _risky(env: str) -> list[Proof]:
    """The bars close 80% of the gap from uniform play to the optimum.

    Uniform play has a worst tenth of -2.5, a mean of 89/60, and a 90th percentile of 4.
    """
    cautious: dict[str, Any] = {"bar": 0.3, "statistic": "worst tenth", "episodes": 1000}
    neutral: dict[str, Any] = {"bar": 2.66, "episodes": 1000}
    seeking: dict[str, Any] = {"bar": 7.2, "statistic": "90th percentile", "episodes": 1000}
    conditioned = f"algo=dppo env={env} measure=conditioned_cvar"
    return [
        Proof(f"algo=dppo env={env} measure=cvar measure.level=0.1", **cautious),
        Proof(f"algo=dppo env={env}", **neutral),
        Proof(f"algo=dppo env={env} measure=var measure.level=0.9", **seeking),
        Proof(conditioned, risk_level=0.1, label=" at 0.1", **cautious),
        Proof(conditioned, risk_level=1.0, label=" at 1", **neutral),
        *(
            Proof(f"algo={algo} env={env} {measure}".strip(), **objective)
            for algo in ("iqn", "sac critic=quantile")
            for measure, objective in (("measure=cvar", cautious), ("measure=mean", neutral))
            if env == "risky"
        ),
    ]


PROOFS = [
    *(
        Proof(f"algo={algo} env=pendulum{noise}", -200)
        for algo in ("dppo", "ppo")
        for noise in ("", " exploration=gsde")
    ),
    *(Proof(f"algo={algo} env=cartpole", 475) for algo in ("ppo", "dppo", "a2c", "pg")),
    Proof("algo=ppo env=cartpole_masked net=lstm", 475),
    *_risky("risky"),
    *_risky("risky_delayed"),
    *(Proof(f"algo={algo} env=pendulum", -200) for algo in ("sac", "tqc", "td3", "ddpg")),
    Proof("algo=sac env=mountaincar_continuous exploration=gsde", 90),
    *(
        Proof(f"algo={algo} env=cartpole", 475)
        for algo in ("simple_q", "dqn", "qrdqn", "iqn", "rainbow", "sac")
    ),
    Proof("algo=r2d2 env=recall", 0.95),
    Proof("algo=r2d2 env=recall net=auto", 0.7, is_control=True),
    Proof("algo=rnnsac env=recall", 0.95),
    Proof("algo=rnnsac env=recall env.kwargs.continuous=true", 0.95),
    Proof("algo=rnnsac env=recall net=auto", 0.7, is_control=True),
    Proof("algo=iqn env=minatar_breakout", 3),
    *(
        Proof(f"algo={algo} env=cartpole", 475)
        for algo in ("a3c", "impala", "appo", "apex", "ddppo")
    ),
    *(Proof(f"algo={algo} env=cartpole collector=ray", 475) for algo in ("es", "ars")),
    Proof("algo=apex_ddpg env=pendulum", -250),
]
