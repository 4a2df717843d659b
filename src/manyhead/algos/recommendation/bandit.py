"""Linear contextual bandits. Their exploration makes them LinUCB or linear Thompson sampling."""

import torch
from torch import nn

from manyhead.algos.algorithm import Algorithm, algorithm
from manyhead.algos.task import Workload
from manyhead.batch import Batch, Tensors
from manyhead.errors import SettingError
from manyhead.pieces.linear import LinearActor


@algorithm
class LinearBandit(Algorithm):
    """Fits each step's own reward in closed form. Nothing later counts."""

    def build(self) -> None:
        if self.pieces.net.normalize:
            raise SettingError("net.normalize must be false: past rows would lose their meaning.")
        self.regret = nn.Buffer(torch.zeros((), dtype=torch.float64))

    def workload(self) -> Workload:
        return Workload(0, 0, acts=False)

    @torch.no_grad()
    def learn(self, batch: Batch) -> Tensors:
        actor, rows = self.policy.actor, batch.rows()
        assert isinstance(actor, LinearActor)
        arm, models = rows.action[:, 0].long(), len(actor.model.weights)
        features = actor.features(actor.reader(self.policy.view(rows.obs, {}))[0])
        belongs = (arm % models == torch.arange(models, device=self.device)[:, None]) & rows.valid
        actor.model.update(features[torch.arange(len(arm)), arm], rows.reward, belongs)
        regrets = [episode.info["regret"] for episode in self.episodes if "regret" in episode.info]
        self.regret.add_(sum(regrets))
        return {"total_regret": self.regret.clone()} if regrets else {}
