"""Trains a small classifier with DistributedDataParallel, on Weft's back end for PyTorch.

    weft run -n 4 python train.py
    torchrun --nproc-per-node 4 train.py
"""

import torch
import torch.distributed as dist
from torch import nn
from torch.nn.parallel import DistributedDataParallel

STEPS = 300


def make_batch(size: int) -> tuple[torch.Tensor, torch.Tensor]:
    """Points in a square, and whether each lies in the unit circle."""
    points = 3 * torch.rand(size, 2) - 1.5
    return points, (points.norm(dim=1) < 1).long()


def main() -> None:
    dist.init_process_group("weft")
    torch.manual_seed(dist.get_rank())  # each rank has its own data; DDP copies rank 0's weights
    model = DistributedDataParallel(nn.Sequential(nn.Linear(2, 64), nn.ReLU(), nn.Linear(64, 2)))
    optimizer = torch.optim.Adam(model.parameters(), lr=0.02)
    for _ in range(STEPS):
        points, labels = make_batch(64)
        optimizer.zero_grad()
        nn.functional.cross_entropy(model(points), labels).backward()
        optimizer.step()

    points, labels = make_batch(1000)
    with torch.no_grad():
        accuracy = (model(points).argmax(dim=1) == labels).float().mean()
    dist.all_reduce(accuracy, dist.ReduceOp.AVG)
    if dist.get_rank() == 0:
        print(f"{dist.get_world_size()} ranks reached an accuracy of {accuracy:.3f}")
    dist.destroy_process_group()


if __name__ == "__main__":
    main()
