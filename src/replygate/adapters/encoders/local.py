"""The local models: fetched and built once per user, and loaded once per process."""

import hashlib
import os
import shutil
import sys
import threading
from collections.abc import Callable
from functools import cache
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path

from replygate.adapters.encoders import bases
from replygate.core.reading.encoder import Encoder

ADAPTERS = Path(__file__).parent / "weights"
_FORMAT = 3  # raise it when the same weights are built or read differently
_loading = threading.Lock()

Fetch = Callable[[bases.Base, str], Path]


class ModelError(Exception):
    """The base models could not be had. The message says how to mend that."""


def load_encoder() -> Encoder:
    with _loading:
        return _loaded(_built_folder())


def models_ready() -> bool:
    return _built_folder().is_dir()


def install_models(folder: Path) -> None:
    """Builds from copies of the base models, each in a folder named like its repository."""

    def fetch(base: bases.Base, file: str) -> Path:
        path = folder / base.name / file
        remedy = (
            f"Fetch it with: hf download {base.repository} {file} --revision {base.revision} --local-dir {path.parent}"
        )
        if not path.is_file():
            raise ModelError(f"{path} is missing. {remedy}")
        with path.open("rb") as stream:
            if hashlib.file_digest(stream, "sha256").hexdigest() != base.digests[file]:
                raise ModelError(f"{path} is damaged, or of another revision. {remedy}")
        return path

    _build_once(_built_folder(), fetch)


@cache
def _loaded(folder: Path) -> Encoder:
    from replygate.adapters.encoders.runtime import LocalEncoder

    if not folder.is_dir():
        _build_once(folder, _download)
    return LocalEncoder(folder)


def _built_folder() -> Path:
    return Path(os.environ.get("REPLYGATE_MODELS") or user_cache_path("replygate") / "models") / _version()


@cache
def _version() -> str:
    digest = hashlib.sha256(f"{_FORMAT} {bases.MODELS}".encode())
    for name in bases.MODELS:
        digest.update((ADAPTERS / f"{name}.safetensors").read_bytes())
    return digest.hexdigest()[:12]


def _download(base: bases.Base, file: str) -> Path:
    try:
        return base.download(file)
    except Exception as error:  # the hub's client passes on the errors of whichever transport it uses
        raise ModelError(
            f"Could not download {base.repository}: {error}\n"
            "Check the connection, or install the models from a folder, as docs/reader.md describes."
        ) from error


def _build_once(folder: Path, fetch: Fetch) -> None:
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.parent / "build.lock"):
        if not folder.is_dir():
            print("Preparing the local models. This happens once; their bases are 1.5 GB.", file=sys.stderr)
            build_models(ADAPTERS, folder, fetch)


def build_models(adapters: Path, folder: Path, fetch: Fetch = _download) -> None:
    """The folder appears whole or not at all."""
    from safetensors.numpy import load_file, save

    from replygate.adapters.encoders.graph import Checkpoint, write_embeddings, write_graph, write_probe

    partial = folder.with_suffix(".partial")
    partial.mkdir(exist_ok=True)
    checkpoints = {base.name: Checkpoint(fetch(base, bases.WEIGHTS), base) for base in bases.BASES}
    for base in bases.BASES:
        write_embeddings(checkpoints[base.name], partial)
        for vocabulary in base.digests.keys() - {bases.WEIGHTS}:
            shutil.copyfile(fetch(base, vocabulary), partial / vocabulary)
    for name, (base, layers) in bases.MODELS.items():
        adapter = {key: part.astype("float32") for key, part in load_file(adapters / f"{name}.safetensors").items()}
        write_graph(checkpoints[base.name], adapter, layers, partial / f"{name}.onnx")
        head = {key: part for key, part in adapter.items() if not key.startswith("layers.")}
        (partial / f"{name}.head").write_bytes(save(head))  # save_file would let no other user read it
    write_probe(partial / bases.PROBE)
    partial.rename(folder)
