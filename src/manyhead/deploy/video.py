"""Filming a policy."""

from contextlib import closing
from pathlib import Path

import numpy as np

from manyhead.collect.evaluation import Evaluation, evaluate
from manyhead.envs.make import EnvMaker
from manyhead.errors import SettingError, StorageError
from manyhead.extras import require_extra
from manyhead.pieces.policy import Policy

FORMATS = {".mp4": ("libx264", "yuv420p"), ".gif": ("gif", "rgb8")}  # codec and pixel format


def record(
    policy: Policy, maker: EnvMaker, path: Path, episodes: int, seed: int, max_steps: int
) -> Evaluation:
    """Frames go to the encoder as they come, so memory does not grow with the film's length."""
    if path.suffix not in FORMATS:
        raise SettingError(f"{path}: a video's name must end in {' or '.join(FORMATS)}.")
    require_extra("video")
    from imageio_ffmpeg import write_frames

    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_stem(f".{path.stem}.partial").resolve()
    with closing(maker.for_video()) as env:
        env.reset(seed)
        height, width, _ = _frame(env.backend.render()).shape
        codec, pixels = FORMATS[path.suffix]
        options = {"codec": codec, "pix_fmt_out": pixels, "ffmpeg_log_level": "error"}
        writer = write_frames(
            str(partial), (width, height), fps=env.backend.fps, macro_block_size=2, **options
        )
        try:
            with closing(writer):
                writer.send(None)
                evaluation = evaluate(
                    policy,
                    env,
                    episodes,
                    seed,
                    max_steps,
                    watch=lambda: writer.send(_frame(env.backend.render())),
                )
            partial.replace(path)
        except OSError as error:
            raise StorageError(f"Cannot write {path}: {error}") from None
        finally:
            partial.unlink(missing_ok=True)
    return evaluation


def _frame(picture: object) -> np.ndarray:
    frame = np.asarray(picture)
    if frame.ndim != 3 or frame.shape[2] not in (3, 4):
        raise SettingError(
            "A video needs render() to return a [height, width, 3] picture under "
            f"render_mode='rgb_array', but it gave {frame.shape or picture}."
        )
    frame = frame[..., :3] if frame.dtype.kind in "iu" else 255 * frame[..., :3].clip(0, 1)
    return np.ascontiguousarray(frame, np.uint8)
