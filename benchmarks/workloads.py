"""The work that every library is given. Plain data: the peers' interpreter reads it too."""

from dataclasses import dataclass
from typing import Literal

SB3, SBX, CONTRIB = "Stable-Baselines3", "SBX", "sb3-contrib"
RLTOOLS, REJAX, RSL_RL = "RLtools", "rejax", "rsl_rl"
BREAKOUT = "MinAtar Breakout"
SEQUENCE_LENGTH = 16
WARMUP = 256


@dataclass(frozen=True)
class Workload:
    algo: str  # PPO, SAC or DQN
    env: str
    copies: int
    steps_per_env: int
    updates: int  # for each iteration; for PPO, epochs
    batch_size: int
    hidden: tuple[int, ...]
    timed_steps: int
    targets: dict[str, float]  # how many times as fast as each peer we mean to be
    memory: int = 0  # the size of an LSTM
    simulator: Literal["copies", "batched", "tensors"] = "copies"

    @property
    def minibatches(self) -> int:
        return self.copies * self.steps_per_env // self.batch_size

    @property
    def is_small(self) -> bool:
        """Too small for a second thread of ours, which spares compiling for it."""
        return self.hidden == SMALL and self.batch_size <= 256 and not self.memory

    def overrides(self) -> list[str]:
        hidden = f"[{','.join(map(str, self.hidden))}]"
        replay = (
            f"algo.updates={self.updates} algo.batch_size={self.batch_size} algo.warmup={WARMUP}"
        )
        by_algo = {
            "PPO": f"algo=ppo actor.hidden={hidden} algo.epochs={self.updates} "
            f"algo.batch_count={self.minibatches} algo.learning_rate=3e-4 "
            "actor.activation=tanh algo.bounds_coeff=0",
            "SAC": f"algo=sac actor.hidden={hidden} {replay} algo.schedule=fixed",
            "DQN": f"algo=simple_q {replay} algo.target_every_updates={self.updates}",
        }
        env = {
            "copies": f"env=gym env.id={self.env}",
            "batched": f"env=gym env.id={self.env} env.backend=batched",
            "tensors": "env=rsl_rl env.id=benchmarks.tensor_pendulum:TensorPendulum",
        }[self.simulator]
        if self.env == BREAKOUT:
            env = "env=minatar_breakout tuned=none"
        if self.simulator == "tensors":
            env += " algo.schedule=adaptive"  # as rsl_rl's users have it
        net = f"net=lstm net.size={self.memory} net.sequence_length={SEQUENCE_LENGTH}"
        shared = f"env.count={self.copies} algo.steps_per_env={self.steps_per_env}"
        shared += f" critic.hidden={hidden} precision=float32 {net if self.memory else ''}"
        return f"{by_algo[self.algo]} {env} {shared}".split()

    def settings(self) -> str:
        """In words, for the table."""
        steps = f"{self.copies:,} × {self.steps_per_env:,} steps"
        updates = f"{self.updates} update{'s' * (self.updates > 1)} of {self.batch_size}"
        if self.algo == "PPO":
            updates = f"{self.updates} epochs of {self.minibatches} × {self.batch_size:,}"
        layers = f"LSTM {self.memory}, " * bool(self.memory) + "-".join(map(str, self.hidden))
        return f"{steps}; {updates}; {'16 filters, ' * (self.env == BREAKOUT)}{layers}"


SMALL, WIDE, CARTPOLE, PENDULUM = (64, 64), (256, 256), "CartPole-v1", "Pendulum-v1"
WORKLOADS = {
    "PPO, CartPole": Workload("PPO", CARTPOLE, 8, 32, 20, 256, SMALL, 4096, {SB3: 7, SBX: 4}),
    "PPO, Pendulum": Workload("PPO", PENDULUM, 4, 1024, 10, 64, SMALL, 4096, {SB3: 8, SBX: 4}),
    "PPO, HalfCheetah": Workload(
        "PPO", "HalfCheetah-v5", 1, 2048, 10, 64, SMALL, 4096, {SB3: 6, SBX: 5}
    ),
    "SAC, Pendulum": Workload("SAC", PENDULUM, 1, 1, 1, 256, WIDE, 256, {SB3: 2.3, SBX: 1.3}),
    "DQN, CartPole": Workload("DQN", CARTPOLE, 1, 256, 128, 64, WIDE, 2048, {SB3: 4.5, SBX: 1.5}),
    "Small SAC, Pendulum": Workload("SAC", PENDULUM, 1, 1, 1, 100, SMALL, 1024, {RLTOOLS: 0.6}),
    "PPO with an LSTM, CartPole": Workload(
        "PPO", CARTPOLE, 8, 128, 10, 256, SMALL, 1024, {CONTRIB: 7}, memory=128
    ),
    "PPO, batched Pendulum": Workload(
        "PPO", PENDULUM, 1024, 32, 4, 4096, SMALL, 131_072, {REJAX: 1}, simulator="batched"
    ),
    "DQN, MinAtar Breakout": Workload("DQN", BREAKOUT, 1, 4, 1, 32, (128,), 2048, {SB3: 2}),
    "PPO, tensor Pendulum": Workload(
        "PPO", PENDULUM, 4096, 24, 5, 24_576, SMALL, 98_304, {RSL_RL: 1.5}, simulator="tensors"
    ),
}
