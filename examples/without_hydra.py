"""manyhead as a plain library: objects in, a Lightning trainer, and no config."""

from functools import partial

from lightning.pytorch import Trainer

from manyhead import EnvMaker, Pieces, Task
from manyhead.algos.on_policy.pg import PG
from manyhead.collect.evaluation import evaluate
from manyhead.pieces.actors import StochasticActor
from manyhead.pieces.exploration import Softmax

maker = EnvMaker(id="CartPole-v1", count=16, backend="batched")
pieces = Pieces(
    actor=partial(StochasticActor, hidden=[32], activation="tanh"),
    exploration=partial(Softmax, temperature=1.0),
)
agent = PG(
    Task(env=maker.for_training(), pieces=pieces, seed=0, steps=60_000),
    steps_per_env=200,
    learning_rate=0.02,
    schedule="fixed",
    gamma=0.99,
    entropy_coeff=0.0,
    gradient_clip=None,
)
Trainer(accelerator="cpu", max_epochs=-1, barebones=True).fit(agent)
returns = evaluate(agent.policy, maker.for_evaluation(10), 10, seed=1, max_steps=500).returns
print(f"Mean return: {sum(returns) / len(returns):.0f}")
