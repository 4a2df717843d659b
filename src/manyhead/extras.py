"""Optional dependencies."""

from importlib.util import find_spec

from manyhead.errors import SettingError

MODULES = {
    "mujoco": ["mujoco", "imageio"],
    "box2d": ["Box2D", "pygame"],
    "atari": ["ale_py"],
    "minatar": ["minatar"],
    "envpool": ["envpool"],
    "offline": ["minari", "h5py"],
    "teams": ["pettingzoo", "mpe2"],
    "games": ["pyspiel"],
    "chess": ["chess"],
    "ray": ["ray"],
    "video": ["imageio_ffmpeg", "pygame"],
    "export": ["onnx", "onnxscript", "onnxruntime"],
    "tensorboard": ["tensorboard"],
    "dashboard": ["wandb_workspaces"],
}


def require_extra(extra: str) -> None:
    if not all(map(find_spec, MODULES[extra])):
        raise SettingError(
            f"This needs the '{extra}' extra. In a clone of manyhead, run: "
            f"pip install -c constraints.txt '.[{extra}]'"
        )
