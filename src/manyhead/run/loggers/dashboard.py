"""A wandb workspace for our metrics."""

from typing import Any

from manyhead.extras import require_extra

SECTIONS = {
    "Returns": ["eval/return_mean", "eval/score", "train/return_mean", "train/length_mean"],
    "Distributions": ["eval/returns", "critic/returns"],
    "On-policy": ["learn/policy_loss", "learn/value_loss", "learn/kl", "learn/learning_rate"],
    "Off-policy": ["learn/critic_loss", "learn/actor_loss", "learn/value", "learn/alpha"],
    "Exploration and speed": ["learn/entropy", "time/steps_per_second"],
}


def workspace(entity: str, project: str) -> Any:
    """Building it needs no login; its `save()` does."""
    require_extra("dashboard")
    from wandb_workspaces import workspaces
    from wandb_workspaces.reports import v2 as panels

    plots: dict[str, list[Any]] = {
        name: [panels.LinePlot(x="env_steps", y=[metric], title=metric) for metric in metrics]
        for name, metrics in SECTIONS.items()
    }
    plots["Video"] = [panels.MediaBrowser(media_keys=["eval/video"])]
    sections = [
        workspaces.Section(name=name, panels=each, is_open=True) for name, each in plots.items()
    ]
    settings = workspaces.WorkspaceSettings(x_axis="env_steps")
    return workspaces.Workspace(
        entity, project, name="manyhead", sections=sections, settings=settings
    )
