"""The pictures of the quadruped in the manual: `python -m proofs.go1_pictures RUN RUN`."""

import csv
import sys
from contextlib import closing
from pathlib import Path

from matplotlib.figure import Figure
from PIL import Image

from manyhead import load_policy
from manyhead.envs.adapters.envpool import EnvPool
from proofs.runs import ROOT

PICTURES, POLICY = ROOT / "docs" / "pictures", ROOT / "examples" / "go1.ckpt"
PANELS = (  # title, column, divisor, and the score of standing still
    ("Return of the task's own reward", "return_mean", 1, 18),
    (
        "Velocity tracking a step, with 0 after a fall",
        "info_sum/reward_tracking_lin_vel",
        1000,
        0.21,
    ),
)
LINES = (("train", "training, with noise", "", 0.3), ("eval", "evaluation", "o", 1.0))


def draw_curves(runs: list[Path]) -> None:
    figure = Figure((9, 3.2), layout="constrained")
    config = load_policy(runs[0]).config
    for axes, (title, key, divisor, standing) in zip(figure.subplots(1, 2), PANELS, strict=True):
        for index, run in enumerate(runs):
            rows = list(csv.DictReader((run / "metrics.csv").read_text("utf-8").splitlines()))
            for group, label, marker, alpha in LINES:
                filled = [row for row in rows if row[f"{group}/{key}"]]
                axes.plot(
                    [int(row["env_steps"]) / 1e6 for row in filled],
                    [float(row[f"{group}/{key}"]) / divisor for row in filled],
                    f"C{index}{marker}-",
                    alpha=alpha,
                    label=None if index else label,
                )
        faded = config["bonus"]["fade"] * config["steps"] / 1e6
        axes.axhline(standing, color="gray", linestyle="--", label="standing still")
        axes.axvline(faded, color="gray", linestyle=":", label="shaping has ended")
        axes.set(title=title, xlabel="Environment steps, in millions")
    axes.legend(loc="center right", fontsize=8)
    figure.savefig(PICTURES / "go1_curve.png", dpi=90)


def film(steps: int = 150) -> None:
    """Every second step of the first three seconds of an episode, in real time."""
    policy, frames = load_policy(POLICY), []
    drawing = {"render_mode": "rgb_array", "render_width": 320, "render_height": 240}
    with closing(EnvPool(policy.config["env"]["id"], 1, **drawing)) as env:
        obs = env.reset(seed=0)[0]  # its joystick points forward
        for step in range(steps):
            obs = env.step(policy.predict(obs)[0])[0]
            if step % 2:
                frames.append(Image.fromarray(env.render()[0]).quantize(16))
    frames[0].save(
        PICTURES / "go1.gif", save_all=True, append_images=frames[1:], duration=40, loop=0
    )


if __name__ == "__main__":
    draw_curves([Path(name) for name in sys.argv[1:]])
    film()
