"""The tasks that the defaults must learn. Plain data: the peers' interpreter reads it too."""

# The algorithms, the environment, the bar and the steps.
UNTUNED = (
    ("ppo dppo", "Pendulum-v1", -200, 300_000),
    ("ppo dppo", "Acrobot-v1", -90, 200_000),
    ("ppo dppo", "LunarLander-v3", 200, 500_000),
    ("ppo dppo", "BipedalWalker-v3", 230, 1_000_000),
    ("ppo dppo", "Hopper-v5", 2200, 1_000_000),
    ("ppo dppo", "HalfCheetah-v5", 4500, 1_000_000),
    ("sac tqc", "Pendulum-v1", -200, 15_000),
    ("sac tqc", "Hopper-v5", 1000, 100_000),
    ("sac tqc", "HalfCheetah-v5", 5000, 100_000),
    ("dqn iqn", "Acrobot-v1", -90, 100_000),
    ("dqn iqn", "LunarLander-v3", 150, 200_000),
)


def untuned(algo: str, env: str, steps: int) -> str:
    return f"algo={algo} env=gym env.id={env} steps={steps}"
