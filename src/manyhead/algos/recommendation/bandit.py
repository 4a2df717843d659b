"""Linear contextual bandits. Their exploration makes them LinUCB or linear Thompson sampling."""

from collections.abc import Iterator

import torch
from torch import nn

from manyhead.algos.algorithm import Algorithm, algorithm
from manyhead.algos.task import Workload
from manyhead.batch import Batch, Tensors
from manyhead.errors import SettingError
from manyhead.pieces.linear import LinearActor, Optimism


@algorithm
class LinearBandit(Algorithm):
    """Fits each step's own reward in closed form. Nothing later counts."""

    def build(self) -> None:
        if self.pieces.net.normalize:
            raise SettingError("net.normalize must be false: past rows would lose their meaning.")
        self.regret = nn.Buffer(torch.zeros((), dtype=torch.float64))

    def workload(self) -> Workload:
        return Workload(0, 0, acts=False)

    def diagnose(self) -> Iterator[str]:
        assert isinstance(actor := self.policy.actor, LinearActor)
        if faint := actor.model.count_faint():
            yield (
                f"{faint} of the features are so small that actor.ridge holds their weights near "
                "0. Scale them to a size of about 1, or lower actor.ridge."
            )

    @torch.no_grad()
    def learn(self, batch: Batch) -> Tensors:
        actor, rows = self.policy.actor, batch.rows()
        assert isinstance(actor, LinearActor)
        arm, models = rows.action[:, 0].long(), len(actor.model.weights)
        features = actor.features(actor.reader(self.policy.view(rows.obs, {}))[0])
        belongs = (arm % models == torch.arange(models, device=self.device)[:, None]) & rows.valid
        actor.model.update(features[torch.arange(len(arm)), arm], rows.reward, belongs)
        if isinstance(self.policy.exploration, Optimism):
            self.policy.exploration.note(rows.reward * rows.valid)
        regrets = [episode.info["regret"] for episode in self.episodes if "regret" in episode.info]
        self.regret.add_(sum(regrets))
        return {"total_regret": self.regret.clone()} if regrets else {}
