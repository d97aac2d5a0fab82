"""Weft as a torch.distributed back end. PyTorch calls `register` at the end of its own import."""

import importlib
import os

import torch
import torch.distributed as dist


def register() -> None:
    """Makes "weft" a name that init_process_group takes. A failure here would break all of PyTorch,
    so the extension is loaded only once a group is made."""
    if dist.is_available():
        dist.Backend.register_backend("weft", _create, extended_api=True, devices=["cpu"])


def _create(options: object, _group_options: object) -> object:
    advice = "install it again, with pip install --no-build-isolation --force-reinstall"
    try:
        backend = importlib.import_module("weft_torch._backend")
    except ImportError as error:
        raise ImportError(f"Weft's back end does not load: {error}; {advice}") from error
    if backend.torch_version != torch.__version__.split("+")[0]:
        raise ImportError(f"Weft's back end was built for torch {backend.torch_version}; {advice}")
    # DDP then takes its buckets from the back end. Beside NCCL, that is the user's choice.
    if not torch.cuda.is_available():
        os.environ.setdefault("DDP_DISABLE_COMM_MEM", "0")
    return backend.create(options)
