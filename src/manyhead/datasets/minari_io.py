"""Opening and writing Minari datasets."""

import shutil
import warnings
from collections.abc import Iterable
from typing import Any

from manyhead.errors import SettingError, StorageError, did_you_mean
from manyhead.extras import require_extra


def _folder(dataset_id: str) -> Any:
    require_extra("offline")
    from minari.dataset.minari_dataset import DATASET_ID_RE
    from minari.storage import get_dataset_path

    if not DATASET_ID_RE.fullmatch(dataset_id) or not dataset_id.rpartition("-v")[2].isdigit():
        raise SettingError(f"'{dataset_id}' is no Minari id, such as lab/cartpole/expert-v0.")
    return get_dataset_path(dataset_id)


def open_dataset(dataset_id: str) -> Any:
    """A local dataset or, failing that, a published one, which is downloaded."""
    folder = _folder(dataset_id) / "data"
    import minari
    from minari.dataset.minari_storage import MinariStorage

    if not folder.exists():
        _download(dataset_id)
    try:
        # Without them Minari would run the environment that the dataset names, whatever that is.
        if not {"observation_space", "action_space"} <= set(
            MinariStorage.read_raw_metadata(folder)
        ):
            raise ValueError("its metadata does not state its spaces")
        return minari.load_dataset(dataset_id)
    except (OSError, ValueError, KeyError, AssertionError) as error:
        raise StorageError(f"dataset={dataset_id} cannot be opened: {error}") from None


def _download(dataset_id: str) -> None:
    import minari

    local = minari.list_local_datasets()
    hint = did_you_mean(dataset_id, local) if local else "`manyhead collect` records one."
    if "/" not in dataset_id:  # every published dataset has a namespace
        raise SettingError(f"There is no local dataset={dataset_id}. {hint}")
    try:
        minari.download_dataset(dataset_id)
    except Exception as error:  # of any of Minari's remote back ends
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
