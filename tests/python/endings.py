"""One rank of a job that ends in the way that its argument names."""

import datetime
import os
import signal
import sys
import time

import torch
import torch.distributed as dist


def mismatch():
    dist.all_reduce(torch.ones(3 + dist.get_rank()))


def mismatch_in_future():
    dist.all_reduce(torch.ones(3 + dist.get_rank()), async_op=True).get_future().wait()


def loss():
    if dist.get_rank() == 1:
        os.kill(os.getpid(), signal.SIGKILL)
    try:
        dist.all_reduce(torch.ones(3), async_op=True).get_future().wait()
    except RuntimeError as error:
        time.sleep(2)
        print("saved after:", error)
    dist.destroy_process_group()


def exception():
    try:
        if dist.get_rank() == 1:
            raise KeyError("the mesh is inside out")
        dist.barrier()
    finally:
        dist.destroy_process_group()


def time_limit():
    group = dist.new_group(timeout=datetime.timedelta(milliseconds=300))
    if dist.get_rank() == 1:
        time.sleep(2)
    try:
        dist.all_reduce(torch.ones(3), group=group)
        dist.barrier(group)
    except dist.DistBackendError as error:
        print(error)
    dist.barrier()
    print("the other group works")


def early_exit():
    """No rank destroys its group, and one is still at work long after the other has returned."""
    if dist.get_rank() == 0:
        time.sleep(2)
    total = torch.ones(1)
    dist.reduce(total, 0)
    print("total", total.item())


def again():
    for life in range(1, 4):
        data = torch.full((2,), float(life))
        dist.all_reduce(data, group=dist.new_group())
        dist.destroy_process_group()
        print("life", life, data.tolist())
        dist.init_process_group("weft")


def leftover():
    works = [dist.irecv(torch.ones(1)), dist.isend(torch.ones(1), 1 - dist.get_rank(), tag=1)]
    dist.destroy_process_group()
    print(len(works), "works are left")


def restart():
    dist.barrier()
    if os.environ["TORCHELASTIC_RESTART_COUNT"] == "0":
        os._exit(1)
    print("restarted")


def beside_gloo():
    dist.destroy_process_group()
    dist.init_process_group("gloo")
    data = torch.ones(1)
    dist.all_reduce(data, group=dist.new_group(backend="cpu:weft"))
    print("total", data.item())
    dist.destroy_process_group()


if __name__ == "__main__":
    dist.init_process_group("weft")
    globals()[sys.argv[1]]()
