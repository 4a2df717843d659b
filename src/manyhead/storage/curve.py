"""The picture of a run's learning curve."""

from pathlib import Path

from manyhead.files import replacing
from manyhead.storage.metrics import Row

LINES = {
    "train/return_mean": {"label": "training", "alpha": 0.6},
    "eval/return_mean": {"label": "evaluation", "marker": "o"},
}


def draw_curve(rows: list[Row], title: str, path: Path) -> None:
    from matplotlib.figure import Figure  # slow to import, and needed only at the end

    figure = Figure(figsize=(6.4, 3.6), layout="constrained")
    axes = figure.subplots()
    for column, style in LINES.items():
        points = [row for row in rows if column in row]
        steps, returns = [row["env_steps"] for row in points], [row[column] for row in points]
        axes.plot(steps, returns, **style)  # type: ignore[arg-type]
    axes.set_title(title, parse_math=False)
    axes.set(xlabel="environment steps", ylabel="mean return")
    axes.grid(alpha=0.3)
    axes.legend()
    with replacing(path) as file:
        figure.savefig(file, format="png", dpi=120)
