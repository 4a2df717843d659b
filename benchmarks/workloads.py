"""The work that every library is given. Plain data: the peers' interpreter reads it too."""

from dataclasses import dataclass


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
    targets: tuple[float, float]  # times Stable-Baselines3, and times SBX

    def overrides(self) -> list[str]:
        hidden = f"[{','.join(map(str, self.hidden))}]"
        rollout = self.copies * self.steps_per_env
        replay = f"algo.updates={self.updates} algo.batch_size={self.batch_size} algo.warmup=256"
        by_algo = {
            "PPO": f"algo=ppo actor.hidden={hidden} algo.epochs={self.updates} "
            f"algo.batch_count={rollout // self.batch_size} algo.learning_rate=3e-4 "
            "actor.activation=tanh algo.bounds_coeff=0",
            "SAC": f"algo=sac actor.hidden={hidden} {replay} algo.schedule=fixed",
            "DQN": f"algo=simple_q {replay} algo.target_every_updates={self.updates}",
        }
        shared = f"env=gym env.id={self.env} env.count={self.copies} critic.hidden={hidden}"
        return f"{by_algo[self.algo]} {shared} algo.steps_per_env={self.steps_per_env}".split()


WORKLOADS = {
    "PPO, CartPole": Workload("PPO", "CartPole-v1", 8, 32, 20, 256, (64, 64), 8192, (4, 2)),
    "PPO, Pendulum": Workload("PPO", "Pendulum-v1", 4, 1024, 10, 64, (64, 64), 8192, (4, 2)),
    "PPO, HalfCheetah": Workload("PPO", "HalfCheetah-v5", 1, 2048, 10, 64, (64, 64), 4096, (4, 2)),
    "SAC, Pendulum": Workload("SAC", "Pendulum-v1", 1, 1, 1, 256, (256, 256), 256, (2, 1)),
    "DQN, CartPole": Workload("DQN", "CartPole-v1", 1, 256, 128, 64, (256, 256), 2048, (2.5, 1)),
}
