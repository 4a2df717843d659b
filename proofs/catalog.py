"""What is trained, how it is judged, and the bar that every seed must clear."""

from proofs.datasets import MIXED, SHOWN
from proofs.games import Exploitability, LossesToPerfectPlay, UnseenMates, WinsAgainstRollouts
from proofs.judge import Cost, GapClosed, Judge, Lead, Return, Seconds
from proofs.models import Adapted, Forecast
from proofs.proof import Proof
from proofs.recommendation import BeyondMyopic, Regret, RisesWithTarget, UnseenValue
from proofs.robots import InPool, WorstOfGrid
from proofs.rules import BothSeeds, MedianSeed, NearlyEverySeed
from proofs.teams import TeamReturn, knowing_the_goal, spread_out
from proofs.untuned import UNTUNED, untuned


def _risky(env: str) -> list[Proof]:
    """The bars close 80% of the gap from uniform play to the optimum.

    Uniform play has a worst tenth of -2.5, a mean of 89/60, and a 90th percentile of 4.
    """
    cautious, neutral = (0.3, Return("worst tenth", 1000)), (2.66, Return("mean", 1000))
    conditioned = f"algo=dppo env={env} measure=conditioned_cvar"
    return [
        Proof(
            f"algo=dppo env={env} measure=cvar measure.level=0.1", *cautious, control="measure=mean"
        ),
        Proof(f"algo=dppo env={env}", *neutral),
        Proof(
            f"algo=dppo env={env} measure=var measure.level=0.9",
            7.2,
            Return("90th percentile", 1000),
            control="measure=mean",
        ),
        Proof(conditioned, 0.3, Return("worst tenth", 1000, risk_level=0.1)),
        Proof(conditioned, 2.66, Return("mean", 1000, risk_level=1.0)),
        *(
            Proof(
                f"algo={algo} env={env} measure={measure}", *objective, control=f"measure={other}"
            )
            for algo in ("iqn", "sac critic=quantile")
            for measure, objective, other in (("cvar", cautious, "mean"), ("mean", neutral, "cvar"))
            if env == "risky"
        ),
    ]


def _limited(env: str, bar: float) -> list[Proof]:
    run = f"algo=ppo env={env} constraint=lagrangian constraint.limit=25 steps=2000000"
    free = "constraint=none steps=300000"  # it is far over the limit by then, and only gets faster
    return [
        Proof(run, bar, rule=MedianSeed()),
        Proof(run, 25, Cost(), under=True, rule=MedianSeed(), control=free),
    ]


def _ahead_in_time(run: str, rival: str, judge: Judge) -> list[Proof]:
    """A higher score than the rival's, after fewer seconds."""
    return [
        Proof(run, 0, Lead(rival, judge), rule=MedianSeed()),
        Proof(run, 0, Lead(rival, Seconds()), under=True, rule=MedianSeed()),
    ]


BEYOND_CLONING = GapClosed("algo=bc env=cartpole tuned=mostly_bad_cartpole", 500)
# The teacher is a best.ckpt of ppo on CartPole, whose velocities SplitEntries moved to `hidden`.
BLIND_STUDENT = "teacher=proofs/teacher.ckpt env.privileged=[hidden] steps=40000"
LAGGING = "collector=inline collector.order=fixed collector.workers"  # the lag, in iterations
LEDGE = "env=gym env.id=proofs.tasks:Ledge"
APEX_VAULTS = (
    f"algo=apex env=gym env.id=proofs.tasks:Vaults {LAGGING}=8 algo.warmup_actions=policy"
    " steps=80000"
)
ONE_EPSILON = "exploration.base=0.016 exploration.power=0"  # all take the ladder's middle ε
MAIN_JOB = [
    Proof(f"algo={algo} env=pendulum", -200, Return(episodes=200), rule=NearlyEverySeed())
    for algo in ("dppo", "ppo")
]
DEFAULTS = [
    Proof(untuned(algo, env, steps), bar, rule=MedianSeed())
    for algos, env, bar, steps in UNTUNED
    for algo in algos.split()
]
ALGORITHMS = [
    *(Proof(f"algo={algo} env=pendulum exploration=gsde", -200) for algo in ("dppo", "ppo")),
    *(Proof(f"algo={algo} env=cartpole", 475) for algo in ("ppo", "dppo", "a2c", "pg")),
    Proof("algo=ppo env=cartpole_masked net=lstm", 475, control="net=auto"),
    *_risky("risky"),
    *_risky("risky_delayed"),
    Proof(
        "algo=sac critic=quantile env=speeding measure=cvar measure.level=0.1",
        4,
        Return("worst tenth", 1000),
        control="measure=mean",
    ),
    *(Proof(f"algo={algo} env=pendulum", -200) for algo in ("sac", "tqc", "td3", "ddpg")),
    Proof(
        "algo=sac env=mountaincar_continuous exploration=gsde", 90, control="exploration=gaussian"
    ),
    *(
        Proof(f"algo={algo} env=cartpole", 475)
        for algo in ("simple_q", "dqn", "qrdqn", "iqn", "rainbow", "sac")
    ),
    Proof(
        "algo=rainbow env=risky measure=cvar measure.level=0.1 steps=12000 algo.updates=2",
        0.3,
        Return("worst tenth", 1000),
        control="critic=scalar measure=mean",
    ),
    # Wide and compiled, so in bfloat16 where the processor has it.
    Proof("algo=sac env=pendulum tuned=none steps=12000 algo.learning_rate=1e-3", -200),
    Proof("algo=dqn env=cartpole critic.hidden=[256,256] algo.learning_rate=5e-4", 475),
    *(
        Proof(f"algo={algo} env=recall{variant}", 0.95, control="net=auto", control_bar=0.7)
        for algo, variant in (
            ("r2d2", ""),
            ("rnnsac", ""),
            ("rnnsac", " env.kwargs.continuous=true"),
        )
    ),
    Proof("algo=iqn env=minatar_breakout", 3),
    *(
        Proof(f"algo={algo} env=cartpole", 475)
        for algo in ("a3c", "impala", "appo", "apex", "ddppo")
    ),
    # The run has 200 iterations, so every step comes from the first, nearly uniform policy.
    Proof(
        f"algo=impala {LEDGE} {LAGGING}=200 steps=25600",
        0.9,
        control="algo._target_=proofs.ablations.WithoutVTrace",
    ),
    *(
        Proof(
            f"algo=appo env={env} {LAGGING}=8 algo.epochs=16 steps=100000",
            bar,
            control="algo.clip_ratio=1e6",
        )
        for env, bar in (("cartpole", 475), ("gym env.id=InvertedPendulum-v5", 950))
    ),
    # Three-step returns count an exploring actor's falls, and can value the ledge below the exit.
    Proof(
        f"algo=apex {LEDGE} env.kwargs.length=6 {LAGGING}=8 algo.warmup_actions=policy steps=40000"
        " algo.n_step=1",
        0.9,
        control=ONE_EPSILON,
    ),
    Proof(APEX_VAULTS, 0.9, Return(episodes=1000), rule=MedianSeed()),
    Proof(
        APEX_VAULTS,
        0.1,
        Lead(f"{APEX_VAULTS} {ONE_EPSILON}", Return(episodes=1000)),
        rule=MedianSeed(),
    ),
    *(Proof(f"algo={algo} env=cartpole collector=ray", 475) for algo in ("es", "ars")),
    Proof("algo=apex_ddpg env=pendulum", -250),
    Proof("algo=bc env=cartpole", 475),
    Proof("algo=marwil env=cartpole", 0.5, BEYOND_CLONING),
    Proof("algo=crr env=cartpole", 0.5, BEYOND_CLONING),
    Proof("algo=crr env=cartpole algo.weighting=exponential", 0.5, BEYOND_CLONING),
    Proof("algo=cql env=pendulum", -300),
    Proof(
        "algo=cql env=pendulum",
        0,
        Lead("algo=cql env=pendulum algo.penalty_weight=0", UnseenValue()),
        under=True,
    ),
    Proof("algo=cql env=cartpole", 475),
    Proof("algo=dt env=cartpole", 450, Return(target_return=500)),
    Proof("algo=dt env=cartpole", 1, RisesWithTarget()),
    *(
        Proof(
            f"algo={algo} env=wheel_bandit", 3, Regret(), under=True, control="exploration.scale=0"
        )
        for algo in ("bandit_linucb", "bandit_lints")
    ),
    Proof("algo=slate_q env=slate", 0.8, BeyondMyopic()),
    Proof("algo=qmix env=two_step", 8, TeamReturn(), control="algo.mixer=vdn", control_bar=7.5),
    Proof("algo=qmix env=spread", 0.5, TeamReturn(spread_out)),
    Proof("algo=maddpg env=speaker_listener", 0.5, TeamReturn(knowing_the_goal, from_muted=True)),
    Proof("algo=alpha_zero env=tictactoe", 1, LossesToPerfectPlay(), under=True),
    Proof("algo=alpha_zero env=tictactoe", 1, LossesToPerfectPlay(untrained=True)),
    Proof("algo=alpha_zero env=connect_four", 60, WinsAgainstRollouts()),
    Proof("algo=leela_chess_zero env=queen_endings", 0.5, UnseenMates()),
    Proof("algo=alpha_star env=kuhn_poker", 0.1, Exploitability(), under=True),
    Proof("algo=dreamer env=pendulum", -300),
    Proof("algo=dreamer env=pendulum", 1, Forecast(), under=True),
    Proof("algo=dreamer_v3 env=cartpole", 400),
    Proof("algo=dreamer_v3 env=cartpole", 1, Forecast(), under=True),
    Proof("algo=dreamer_v3 env=frozenlake", 0.9),
    Proof("algo=dreamer_v3 env=frozenlake env.kwargs.reward_schedule=[1000,0,0]", 900),
    Proof("algo=dreamer_v3 env=catch", 0.8),
    Proof("algo=maml env=point_goal", 1, Lead("algo=maml env=point_goal steps=1", Adapted())),
    Proof(
        "algo=maml env=point_goal",
        0,
        Lead("algo=maml env=point_goal algo.inner_steps=0", Adapted()),
    ),
    Proof("algo=mbmpo env=pendulum", -300, control="algo=ppo steps=10000"),
    *(
        Proof(f"algo={algo} env=pendulum", -200, rule=MedianSeed())
        for algo in ("crossq", "xqc", "trpo")
    ),
    Proof(untuned("xqc", "HalfCheetah-v5", 100_000), 7000, rule=MedianSeed()),
    Proof(untuned("xqc", "Hopper-v5", 100_000), 2000, rule=MedianSeed()),
    *(
        Proof(untuned(algo, *task), 0, Lead(untuned("sac", *task)), rule=MedianSeed())
        for algo, task in (
            ("xqc", ("HalfCheetah-v5", 100_000)),
            ("xqc", ("Hopper-v5", 100_000)),
            ("crossq", ("Hopper-v5", 50_000)),
            ("tqc", ("Hopper-v5", 100_000)),
        )
    ),
    Proof(untuned("trpo", "Hopper-v5", 1_000_000), 2200, rule=MedianSeed()),
    Proof("algo=pqn env=cartpole", 475, rule=MedianSeed()),
    *_ahead_in_time(
        "algo=pqn env=minatar_breakout steps=600000",
        "algo=dqn env=minatar_breakout steps=50000",
        Return(),
    ),
    Proof("algo=mappo env=spread", 0.5, TeamReturn(spread_out)),
    *_ahead_in_time("algo=mappo env=spread", "algo=qmix env=spread", TeamReturn()),
    Proof("algo=iql env=cartpole", 400, control="algo.beta=0"),
    *(
        Proof(
            f"algo={algo} dataset={MIXED}", 0, Lead(f"{rival} dataset={MIXED}"), rule=MedianSeed()
        )
        for algo, rival in (
            ("iql", "algo=bc"),
            ("cql", "algo=bc"),
            ("cql", "algo=cql algo.penalty_weight=0"),
        )
    ),
    Proof(f"algo=distill {BLIND_STUDENT} net=gru", 450, control="net=auto"),
    *(
        Proof(f"algo={algo} env={env}", bar, rule=MedianSeed())
        for algos, env, bar in (
            ("ppo dppo", "halfcheetah", 5200),
            ("ppo", "hopper", 2400),
            ("ppo dppo", "lunarlander", 245),
            ("dppo", "bipedalwalker", 250),
            ("dqn iqn", "acrobot", -80),
        )
        for algo in algos.split()
    ),
]
FEATURES = [
    *(
        Proof(
            f"algo={algo} env={env} measure=episode_cvar measure.level={level}",
            bar,
            Return("worst tenth" if level == 0.1 else "worst fifth", 5000),
            control="measure=mean",
        )
        for algo, env, level, bar in (
            ("dppo", "betting", 0.1, 13.7),  # 85% of the optimum
            ("dppo", "betting", 0.2, 20.3),
            ("iqn", "betting", 0.2, 20.3),
            ("dppo", "guarded_maze", 0.2, -4),
        )
    ),
    *_limited("hopper_limited", 1300),
    *_limited("halfcheetah_limited", 2400),
    # Random play returns -15, and an episode that reaches its goal about -7.
    Proof(
        "algo=dqn env=bit_flip buffer=hindsight steps=60000",
        -7.5,
        control="buffer=uniform",
        control_bar=-12,
    ),
    Proof(
        "algo=ppo env=mountaincar bonus=rnd steps=300000",
        -130,
        rule=MedianSeed(),
        control="bonus=none",
    ),
    Proof(
        f"{untuned('ppo', 'MountainCarContinuous-v0', 100_000)} bonus=rnd", 90, control="bonus=none"
    ),
    Proof(
        f"{untuned('sac', 'MountainCarContinuous-v0', 10_000)} buffer.demonstrations={SHOWN}",
        90,
        rule=MedianSeed(),
        control="buffer.demonstrations=null",
    ),
]
HARDWARE = "_target_:manyhead.envs.hardware."
DELAYED = (
    "algo=ppo env=gym env.id=InvertedPendulum-v5 steps=80000 env.wrappers="
    f"[{{{HARDWARE}ActionDelay,delay:0}},{{{HARDWARE}ObservationHistory,length:3,actions:true}}]"
)
WALKING = (
    "algo=dppo env=go1 symmetry=mirror symmetry.mirror=manyhead.envs.go1:mirror symmetry.coeff=0.5 "
    "bonus=shaping bonus.weights={reward_tracking_lin_vel:0.08,reward_tracking_ang_vel:0.04}"
)
ROBOTS = [
    Proof(f"{WALKING} env.workers=1", 0.6, InPool("reward_tracking_lin_vel", 32), rule=BothSeeds()),
    Proof(
        f"{DELAYED} env.randomize={{model.body_mass:[0.5,2.0],delay:[0,1]}}",
        500,
        WorstOfGrid(),
        control="env.randomize={}",
        control_bar=250,
    ),
    *(
        Proof(
            f"algo=sac env=fetch_reach buffer=hindsight steps={steps}",
            0.9,
            InPool("is_success", 100, at_end=True),
            rule=MedianSeed(),
            control="buffer=uniform",
            control_bar=0.3,
        )
        for steps in (30_000, 3_000)  # by 30,000 steps, sac has learned this without hindsight too
    ),
]
TABLES = {
    "main job": MAIN_JOB,
    "defaults": DEFAULTS,
    "algorithms": ALGORITHMS,
    "features": FEATURES,
    "robots": ROBOTS,
}
PROOFS = [proof for table in TABLES.values() for proof in table]
