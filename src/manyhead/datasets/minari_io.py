"""Opening and writing Minari datasets."""

import json
import shutil
import warnings
from collections.abc import Iterable
from dataclasses import fields
from typing import Any

from gymnasium.envs.registration import EnvSpec

from manyhead.errors import SettingError, StorageError, did_you_mean
from manyhead.extras import require_extra


def _folder(dataset_id: str) -> Any:
    require_extra("offline")
    from minari.dataset.minari_dataset import DATASET_ID_RE
    from minari.storage import get_dataset_path

    if not DATASET_ID_RE.fullmatch(dataset_id) or not dataset_id.rpartition("-v")[2].isdigit():
        raise SettingError(
            f"'{dataset_id}' is no Minari id, such as lab/cartpole/expert-v0. Each part needs two "
            "or more letters or digits, and it ends in a version. To make a dataset from a file "
            "of logs, use `manyhead import-logs`."
        )
    return get_dataset_path(dataset_id)


def open_dataset(dataset_id: str) -> Any:
    """A local dataset or, failing that, a published one, which is downloaded."""
    folder = _folder(dataset_id) / "data"
    import minari
    from minari.dataset.minari_storage import MinariStorage

    if not folder.exists():
        if folder.parent.exists():
            raise StorageError(f"dataset={dataset_id} has no data. {refetch(dataset_id)}")
        _download(dataset_id)
    try:
        # Without them Minari would run the environment that the dataset names, whatever that is.
        if not {"observation_space", "action_space"} <= set(
            MinariStorage.read_raw_metadata(folder)
        ):
            raise ValueError("its metadata does not state its spaces")
        return minari.MinariDataset(_with_current_specs(MinariStorage.read(folder)))
    except ImportError as error:
        raise SettingError(f"dataset={dataset_id} needs another package: {error}") from None
    except (OSError, ValueError, KeyError, AssertionError) as error:
        raise StorageError(
            f"dataset={dataset_id} cannot be opened: {error}. {refetch(dataset_id)}"
        ) from None


def _with_current_specs(storage: Any) -> Any:
    """Earlier versions of Gymnasium wrote keys in an environment's spec that it now refuses."""
    stored, known = type(storage), {field.name for field in fields(EnvSpec)}

    def metadata(self: Any) -> dict[str, Any]:
        values = stored.metadata.fget(self)
        for name in (name for name in ("env_spec", "eval_env_spec") if values.get(name)):
            kept = {key: value for key, value in json.loads(values[name]).items() if key in known}
            values[name] = json.dumps({"additional_wrappers": []} | kept)
        return values

    storage.__class__ = type(stored.__name__, (stored,), {"metadata": property(metadata)})
    return storage


def refetch(dataset_id: str) -> str:
    return f"If its download was cut short, delete {_folder(dataset_id)} to fetch it again."


def _download(dataset_id: str) -> None:
    import minari

    local = minari.list_local_datasets()
    hint = did_you_mean(dataset_id, local) if local else "`manyhead collect` records one."
    if "/" not in dataset_id:  # every published dataset has a namespace
        raise SettingError(f"There is no local dataset={dataset_id}. {hint}")
    try:
        minari.download_dataset(dataset_id)
    except BaseException as error:  # of any of Minari's remote back ends, or Ctrl-C
        shutil.rmtree(_folder(dataset_id), ignore_errors=True)  # or half of it would pass for all
        if not isinstance(error, Exception):
            raise
        cause = str(error).partition("\n")[0]
        raise SettingError(
            f"dataset={dataset_id} is not local, and cannot be downloaded ({cause}). {hint}"
        ) from None


def require_unused(dataset_id: str) -> None:
    if (folder := _folder(dataset_id)).exists():
        raise StorageError(f"The dataset {dataset_id} exists, in {folder}. Choose another version.")


def write_dataset(dataset_id: str, episodes: Iterable[dict[str, Any]], **description: Any) -> Any:
    """Whole or not at all. `episodes` have the fields of Minari's EpisodeBuffer."""
    require_unused(dataset_id)
    import minari
    from minari.data_collector import EpisodeBuffer

    try:
        with warnings.catch_warnings(action="ignore"):  # it asks for an author and an address
            dataset = minari.create_dataset_from_buffers(
                dataset_id, [], jpeg_encoding=False, **description
            )
        for episode in episodes:
            dataset.update_dataset_from_buffer([EpisodeBuffer(**episode)])
    except BaseException:
        shutil.rmtree(_folder(dataset_id), ignore_errors=True)
        raise
    return dataset
