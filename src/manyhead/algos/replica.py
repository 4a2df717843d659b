"""What passes between a learner and its workers, each of which is a replica of the algorithm."""

from typing import ClassVar

from manyhead.algos.lightning.module import IterationModule
from manyhead.collect.group import State


class Replicated(IterationModule):
    shared: ClassVar[tuple[str, ...]] = ("policy",)  # the submodules that workers are sent

    def briefing(self, is_new: bool) -> State:
        """The weight sync: what the learner sends a worker before each shard. `is_new` at first."""
        modules = {name: self.get_submodule(name).state_dict() for name in self.shared}
        return {"env_steps": self.env_steps, "iterations": self.iterations, "modules": modules}

    def follow(self, briefing: State) -> None:
        """In a worker, load the learner's weight sync."""
        self._set_training(False)
        self.env_steps, self.iterations = briefing["env_steps"], briefing["iterations"]
        for name, state in briefing["modules"].items():
            self.get_submodule(name).load_state_dict(state)

    def own_state(self) -> State:
        """A worker's state that the learner does not send."""
        prefixes = tuple(f"{name}." for name in self.shared)
        return {
            key: value for key, value in self.state_dict().items() if not key.startswith(prefixes)
        }

    def load_own_state(self, state: State) -> None:
        self.load_state_dict(state, strict=False)
