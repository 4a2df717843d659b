"""How a run is evaluated: in an environment of its own, or by its latest training episodes."""

from collections import deque
from contextlib import ExitStack, closing

from manyhead.algos.algorithm import Algorithm
from manyhead.collect.evaluation import Evaluation
from manyhead.config.build import build_env_maker, build_evaluator
from manyhead.config.catalog import Config, for_evaluation
from manyhead.config.settings import Settings
from manyhead.deploy.policy import require_same_spaces
from manyhead.envs.backends.contract import another_copy
from manyhead.envs.make import EnvMaker
from manyhead.errors import SettingError
from manyhead.run.tails import episodes_for

# Twenty long episodes, ten times in a run, can take more steps than its training does.
STEPS_AN_EVALUATION, FEWEST_EPISODES = 10_000, 5
COST_EPISODES = 100  # with fewer, best.ckpt is often a policy that kept its limits by luck


def _enough_episodes(algorithm: Algorithm) -> int:
    """Enough to see the thinnest tail. A mean makes do with fewer if episodes are long."""
    measure, limit = algorithm.pieces.measure.for_scores, algorithm.env.backend.episode_limit
    tails = [getattr(each, "tail", 1) for each in algorithm.extensions.values()]
    tail = min([measure.tail(measure.parameter), *tails])
    wanted = max(episodes_for(tail), COST_EPISODES * ("constraint" in algorithm.extensions))
    if tail < 1 or not limit:
        return wanted
    return min(wanted, max(int(STEPS_AN_EVALUATION / limit), FEWEST_EPISODES))


class Judge:
    """Writes what `eval.episodes=auto` comes to into `config`. `stack` closes its environment."""

    def __init__(
        self,
        config: Config,
        settings: Settings,
        algorithm: Algorithm,
        maker: EnvMaker,
        stack: ExitStack,
    ) -> None:
        plan, self.algorithm, self.settings = settings.eval, algorithm, settings
        if plan.episodes == "auto":
            config["eval"]["episodes"] = _enough_episodes(algorithm)
        self.episodes, self.evaluator = config["eval"]["episodes"], build_evaluator(config)
        is_another = bool(plan.kwargs) or plan.wrappers is not None
        self.maker = build_env_maker(for_evaluation(config)) if is_another else maker
        if not maker.evaluates_apart:
            if is_another or plan.count != "auto":
                raise SettingError(
                    "This simulator is evaluated by its training episodes, so eval.count, "
                    "eval.kwargs and eval.wrappers have no effect. Use `manyhead eval` afterwards."
                )
            algorithm.recent_episodes = deque(maxlen=self.episodes)
        elif self.episodes:
            count = min(maker.count if plan.count == "auto" else plan.count, self.episodes)
            with another_copy():
                self.env = stack.enter_context(closing(self.maker.for_evaluation(count)))
            require_same_spaces(
                algorithm.spec, self.env.spec, "through eval.kwargs or eval.wrappers"
            )

    def __call__(self) -> Evaluation:
        plan, algorithm = self.settings.eval, self.algorithm
        if not (self.episodes and self.maker.evaluates_apart):
            return Evaluation(list(algorithm.recent_episodes), 0)
        mode = "best" if plan.deterministic else "explore"
        return self.evaluator(
            algorithm.policy, self.env, self.episodes, self.settings.seed, plan.max_steps, mode
        )
