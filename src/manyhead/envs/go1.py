"""The left-right mirror of envpool's Go1 joystick tasks, for `symmetry.mirror`."""

import torch
from torch import Tensor

from manyhead.batch import Tensors

Image = list[tuple[int, int]]  # for each entry of a mirrored vector, its source and its sign


def signed(*signs: int) -> Image:
    return list(enumerate(signs))


def joined(*parts: Image) -> Image:
    image: Image = []
    for part in parts:
        image += [(len(image) + source, sign) for source, sign in part]
    return image


def swapped(leg: Image) -> Image:
    """The legs are in the order front right, front left, rear right, rear left."""
    return [(other * len(leg) + source, sign) for other in (1, 0, 3, 2) for source, sign in leg]


VECTOR, TURN = signed(1, -1, 1), signed(-1, 1, -1)  # x points forward, y left and z up
JOINTS = swapped(signed(-1, 1, 1))  # hip, thigh, calf
FEET = swapped(signed(1))
STATE = joined(
    *[VECTOR, TURN, VECTOR],  # velocity, gyroscope, gravity
    *[JOINTS] * 3,  # angles, speeds, the last action
    signed(1, -1, -1),  # the command: forward, sideways, turn
)
PRIVILEGED_STATE = joined(
    STATE,
    *[TURN, VECTOR, VECTOR, VECTOR, TURN],  # gyroscope, acceleration, gravity, velocity, spin
    *[JOINTS] * 3,  # angles, speeds, torques
    *[FEET, swapped(VECTOR), FEET],  # contacts, velocities, times in the air
    *[VECTOR, signed(1)],  # the push on the trunk, and whether one is due
)
OBSERVATIONS = {"state": STATE, "privileged_state": PRIVILEGED_STATE}


def reflected(rows: Tensor, image: Image) -> Tensor:
    sources, signs = torch.tensor(image, device=rows.device).T
    return rows[:, sources] * signs


def mirror(obs: Tensors, action: Tensor) -> tuple[Tensors, Tensor]:
    seen = {name: reflected(rows, OBSERVATIONS[name]) for name, rows in obs.items()}
    return seen, reflected(action, JOINTS)
