"""What a person sees while a run trains: a bar on a terminal, plain lines anywhere else."""

import sys
import time
from typing import Any

from lightning.pytorch import Trainer
from tqdm import tqdm

from manyhead.algos.lightning.metrics import AfterOthers, Row, TrainingMetrics

SECONDS_BETWEEN_LINES = 10.0


class Progress:
    def __init__(self, label: str, start: int, budget: int, quiet: bool) -> None:
        self.start, self.budget, self.quiet = start, budget, quiet
        self.began = self.printed = time.monotonic()
        self.latest, self.left_out = "return -", 0.0
        self.bar = tqdm(
            desc=label,
            initial=start,
            total=budget,
            unit=" steps",
            unit_scale=True,
            dynamic_ncols=True,
            disable=quiet or not sys.stdout.isatty(),
            file=sys.stdout,
        )

    def leave_out(self, seconds: float) -> None:
        """Keep the run's `seconds` of compiling so far out of its speed and its time left."""
        more, self.left_out = seconds - self.left_out, seconds
        self.began += more
        if more and not self.bar.disable:
            self.bar.start_t += more
            self.bar.last_print_t += more

    def advance(self, env_steps: int) -> None:
        self.bar.update(min(env_steps, self.budget) - self.bar.n)

    def show(self, row: Row) -> None:
        if self.quiet:
            return
        if "train/return_mean" in row:
            self.latest = f"return {row['train/return_mean']:.1f}"
        evaluated = (
            f", evaluation {row['eval/return_mean']:.1f}" if "eval/return_mean" in row else ""
        )
        now = time.monotonic()
        if not self.bar.disable:
            self.bar.set_postfix_str(self.latest, refresh=False)
        elif evaluated or now - self.printed > SECONDS_BETWEEN_LINES:
            steps = int(row["env_steps"])
            speed = (steps - self.start) / (now - self.began)
            left = tqdm.format_interval(max(0, self.budget - steps) / max(speed, 1e-9))
            print(
                f"{steps:,}/{self.budget:,} steps, {self.latest}{evaluated}, "
                f"{speed:,.0f} steps/s, {left} left",
                flush=True,
            )
            self.printed = now

    def close(self) -> None:
        self.bar.close()


class ShowProgress(AfterOthers):
    def __init__(self, metrics: TrainingMetrics, label: str) -> None:
        self.metrics, self.label, self.quiet = metrics, label, False
        self.progress: Progress | None = None

    def on_train_start(self, trainer: Trainer, algorithm: Any) -> None:
        self.progress = Progress(self.label, algorithm.env_steps, algorithm.task.steps, self.quiet)

    def conclude(self, trainer: Trainer, algorithm: Any) -> None:
        assert self.progress is not None
        self.progress.leave_out(sum(graph.seconds for graph in algorithm.graphs))
        self.progress.advance(algorithm.env_steps)
        if self.metrics.row:
            self.progress.show(self.metrics.row)

    def close(self) -> None:
        if self.progress is not None:
            self.progress.close()
