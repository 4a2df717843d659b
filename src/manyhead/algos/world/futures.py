"""A picture of a real future beside the imagined one."""

import numpy as np
import torch
from torch import Tensor

from manyhead.batch import Tensors

MOST_CURVES = 6


def draw_futures(real: Tensors, imagined: Tensors) -> Tensor:
    """From [T, ...] by field: frames for images, and curves for the first entries of the rest."""
    from matplotlib.backends.backend_agg import FigureCanvasAgg
    from matplotlib.figure import Figure

    figure = Figure((9, 2.4 * len(real)), layout="constrained")
    for axes, name in zip(figure.subplots(len(real), squeeze=False).flat, real, strict=True):
        both = [each[name].cpu().numpy() for each in (real, imagined)]
        if both[0].ndim == 4:
            axes.imshow(_film_strip(np.array(both)))
            axes.set_axis_off()
            title = "real above, imagined below"
        else:
            for values, style in zip(both, ("-", "--"), strict=True):
                axes.set_prop_cycle(None)
                axes.plot(np.arange(1, len(values) + 1), values[:, :MOST_CURVES], style)
            axes.set_xlabel("steps ahead")
            title = "real solid, imagined dashed"
        axes.set_title(f"{name}: {title}", parse_math=False)
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    return torch.tensor(np.asarray(canvas.buffer_rgba())[..., :3])


def _film_strip(frames: np.ndarray) -> np.ndarray:
    """[2, T, depth, height, width] to one RGB image, with a white line around each frame."""
    if frames.shape[2] != 3:
        frames = frames.max(2, keepdims=True).repeat(3, 2)
    framed = np.pad(frames.clip(0, 1), [(0, 0)] * 3 + [(0, 1)] * 2, constant_values=1)
    return framed.transpose(0, 3, 1, 4, 2).reshape(2 * framed.shape[3], -1, 3)
