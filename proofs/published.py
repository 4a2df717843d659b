"""Others' returns for the same algorithm and task. docs/results.md names the sources."""

from proofs.rules import number
from proofs.sb3_defaults import stored_scores

PUBLISHED = {
    **{run: f"SB3 {number(score)}" for run, score in stored_scores().items()},
    **{f"algo={algo} env=cartpole": "Zoo 500" for algo in ("ppo", "a2c", "dqn", "qrdqn")},
    "algo=ars env=cartpole collector=ray": "Zoo 500",
    "algo=ppo env=pendulum exploration=gsde": "Zoo -172",
    "algo=sac env=pendulum": "Zoo -157",
    "algo=tqc env=pendulum": "Zoo -151",
    "algo=td3 env=pendulum": "Zoo -152",
    "algo=ddpg env=pendulum": "Zoo -152",
    "algo=sac env=mountaincar_continuous exploration=gsde": "Zoo 94.7",
    "algo=ppo env=halfcheetah": "rsl_rl 5,260; Zoo 5,819",
    "algo=dppo env=halfcheetah": "rsl_rl 5,203",
    "algo=ppo env=hopper": "rsl_rl 2,226; Zoo 2,410",
    "algo=ppo env=lunarlander": "Zoo 242",
    "algo=dqn env=acrobot": "Zoo -77",
}
