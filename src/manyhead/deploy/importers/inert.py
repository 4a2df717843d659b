"""Reading a pickle without running it."""

import io
import pickle
from typing import Any

import numpy as np


class Inert:
    """Stands for any class or function in a pickle, and for what calling it would have given."""

    module = name = ""
    arguments: tuple[Any, ...]
    state: Any = None

    def __new__(cls, *arguments: Any, **_: Any) -> "Inert":
        self = super().__new__(cls)
        self.arguments = arguments
        return self

    def __setstate__(self, state: Any) -> None:
        self.state = state

    def __setitem__(self, *_: Any) -> None:
        pass

    def append(self, _: Any) -> None:
        pass


class _Reader(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        if (module, name) == ("collections", "OrderedDict"):
            return type("Ordered", (dict,), {})
        return type("Inert", (Inert,), {"module": module, "name": name})


def read_pickle(content: bytes) -> Any:
    """Plain data as it is, and all else as `Inert`. Nothing is imported or called."""
    return _Reader(io.BytesIO(content)).load()


def array_of(value: Any) -> np.ndarray:
    """A plain number, or an array or scalar in any of the three ways that NumPy pickles them."""
    if not isinstance(value, Inert):
        return np.array(value, float)
    if value.name == "_frombuffer":
        content, kind, shape, order = value.arguments[:4]
    elif value.name == "scalar":
        (kind, content), shape, order = value.arguments, (), "C"
    else:
        _, shape, kind, is_fortran, content = value.state
        order = "F" if is_fortran else "C"
    # From a buffer, NumPy refuses to make an array of objects.
    return np.frombuffer(content, kind.state[1] + kind.arguments[0]).reshape(shape, order=order)
