"""Trains in parallel in each of PyTorch's ways, and compares the parameters with one process's.
Each rank of a job runs this, with a folder for checkpoints as its argument."""

import copy
import sys
import unittest

import torch
import torch.distributed as dist
import torch.distributed.checkpoint as checkpoint
from torch import nn
from torch.distributed.algorithms.ddp_comm_hooks import default_hooks, powerSGD_hook
from torch.distributed.device_mesh import init_device_mesh
from torch.distributed.fsdp import FullyShardedDataParallel, fully_shard
from torch.distributed.tensor import Partial, Replicate, Shard, DTensor, distribute_tensor
from torch.distributed.tensor.parallel import ColwiseParallel, RowwiseParallel, parallelize_module
from torch.nn.parallel import DistributedDataParallel

FOLDER = sys.argv.pop()


def make_model(sparse=False):
    torch.manual_seed(0)
    return nn.Sequential(nn.Embedding(50, 24, sparse=sparse), nn.Linear(24, 200), nn.Tanh(),
                         nn.Linear(200, 200), nn.Tanh(), nn.Linear(200, 3))


def train(model, ranks):
    optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
    for step in range(5):
        seeds = [torch.Generator().manual_seed(100 * step + rank) for rank in ranks]
        words = torch.cat([torch.randint(50, (8,), generator=seed) for seed in seeds])
        optimizer.zero_grad()
        nn.functional.cross_entropy(model(words), words % 3).backward()
        optimizer.step()
    return model


def whole_parameters(model):
    return [(p.full_tensor() if isinstance(p, DTensor) else p).detach() for p in model.parameters()]


class Training(unittest.TestCase):
    def setUp(self):
        self.own, self.size = [dist.get_rank()], dist.get_world_size()
        self.expected = whole_parameters(train(make_model(), range(self.size)))

    def check(self, model, tolerance=1e-6):
        torch.testing.assert_close(whole_parameters(model), self.expected, rtol=0, atol=tolerance)

    def test_ddp(self):
        for options in [{}, {"bucket_cap_mb": 0.01, "gradient_as_bucket_view": True},
                        {"find_unused_parameters": True}]:
            self.check(train(DistributedDataParallel(make_model(), **options), self.own))
        self.check(train(DistributedDataParallel(make_model(sparse=True)), self.own))

    def test_ddp_takes_its_buckets_from_the_pool(self):
        model = train(DistributedDataParallel(make_model(), gradient_as_bucket_view=True), self.own)
        address = next(model.parameters()).grad.data_ptr()
        with open("/proc/self/maps") as maps:
            ranges = [(line.split()[0].split("-"), line) for line in maps]
        [line] = [line for (a, b), line in ranges if int(a, 16) <= address < int(b, 16)]
        self.assertIn("weft", line)

    def test_ddp_hooks(self):
        for hook, tolerance in [(default_hooks.allreduce_hook, 1e-6),
                                (default_hooks.fp16_compress_hook, 1e-3)]:
            model = DistributedDataParallel(make_model(), bucket_cap_mb=0.01)
            model.register_comm_hook(None, hook)
            self.check(train(model, self.own), tolerance)

    def test_power_sgd_keeps_the_ranks_alike(self):
        model = DistributedDataParallel(make_model(), bucket_cap_mb=0.01)
        state = powerSGD_hook.PowerSGDState(None, matrix_approximation_rank=8,
                                            start_powerSGD_iter=2)
        model.register_comm_hook(state, powerSGD_hook.powerSGD_hook)
        self.check(train(model, self.own), 0.02)
        for parameter in whole_parameters(model):
            greatest = parameter.clone()
            dist.all_reduce(greatest, dist.ReduceOp.MAX)
            self.assertTrue(torch.equal(parameter, greatest))

    def test_fsdp(self):
        model = FullyShardedDataParallel(make_model(), device_id=torch.device("cpu"))
        train(model, self.own)
        with FullyShardedDataParallel.summon_full_params(model):
            self.check(model)

    def test_fully_shard_and_checkpoints(self):
        def sharded(*shape, names=None):
            model, mesh = make_model(), init_device_mesh("cpu", shape, mesh_dim_names=names)
            for module in [model[1], model[3], model]:
                fully_shard(module, mesh=mesh)
            return model

        model = train(sharded(self.size), self.own)
        self.check(model)
        self.check(train(sharded(2, self.size // 2, names=("copies", "shards")), self.own))
        checkpoint.save(model.state_dict(), checkpoint_id=FOLDER)
        loaded = sharded(2, self.size // 2, names=("copies", "shards"))
        checkpoint.load(loaded.state_dict(), checkpoint_id=FOLDER)
        self.check(loaded)

    def test_tensor_parallelism(self):
        plan = {"1": ColwiseParallel(), "3": RowwiseParallel()}
        model = parallelize_module(make_model(), init_device_mesh("cpu", (self.size,)), plan)
        self.check(train(model, range(self.size)))

    def test_dtensors_change_their_placement(self):
        mesh = init_device_mesh("cpu", (self.size,))
        whole = torch.arange(63.0).view(7, 9)
        tensor = distribute_tensor(copy.copy(whole), mesh, [Shard(0)])
        for placement in [Shard(1), Replicate(), Shard(0)]:
            tensor = tensor.redistribute(mesh, [placement])
            self.assertTrue(torch.equal(tensor.full_tensor(), whole))
        summed = DTensor.from_local(whole, mesh, [Partial()]).redistribute(mesh, [Shard(1)])
        self.assertTrue(torch.equal(summed.full_tensor(), whole * self.size))


if __name__ == "__main__":
    torch.set_num_threads(1)
    dist.init_process_group("weft")
    if not unittest.main(exit=False, failfast=True, verbosity=0).result.wasSuccessful():
        raise SystemExit(1)
    dist.destroy_process_group()
