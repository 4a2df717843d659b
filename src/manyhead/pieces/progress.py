"""What a policy keeps of its episode under `measure=episode_cvar`."""

import torch
from torch import Tensor, nn

from manyhead.batch import Tensors
from manyhead.nets.moments import Normalizer
from manyhead.pieces.measures import ZOOMS

SO_FAR = "return and steps so far"  # [B, 2] in a policy's state; zeros at an episode's start
AIM = "aim"  # [B, 2] in the state while training: the episode's threshold, and its band
# In units of `spread`: how far from the threshold training episodes aim.
BANDS = (-0.5, -0.15, 0.0, 0.15, 0.5)


class Progress(nn.Module):
    """The policy tries to bring each episode's return up to `threshold`."""

    def __init__(self) -> None:
        super().__init__()
        self.threshold, self.spread = nn.Buffer(torch.zeros(())), nn.Buffer(torch.zeros(()))
        self.bands = nn.Buffer(torch.tensor(BANDS), persistent=False)
        self.normalizer = Normalizer((2,), clip=5.0)

    def renew(self, state: Tensors, first: Tensor) -> Tensors:
        band = torch.randint(len(BANDS), first.shape, device=first.device)
        drawn = torch.stack([self.threshold + self.spread * self.bands[band], band], -1)
        return {AIM: torch.where(first.unsqueeze(-1), drawn, state.get(AIM, drawn))}

    def before_step(self, state: Tensors, first: Tensor | None) -> tuple[Tensor, Tensor]:
        """The raw `PROGRESS` to act on, and `SO_FAR` with this step counted."""
        so_far = state[SO_FAR] if first is None else torch.where(first[:, None], 0, state[SO_FAR])
        total, steps = so_far.unbind(-1)
        aim = state[AIM][:, 0] if AIM in state else self.threshold
        return torch.stack([aim - total, steps], -1), torch.stack([total, steps + 1], -1)

    def forward(self, raw: Tensor) -> Tensor:
        """Both numbers standardised, and closer looks at the return where it passes the aim."""
        needed = raw[:, :1] * self.normalizer.gain[0]
        return torch.cat([self.normalizer(raw), *((zoom * needed).tanh() for zoom in ZOOMS)], -1)
