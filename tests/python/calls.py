"""Every call of the back end against its definition. Each rank of a job runs this."""

import datetime
import functools
import itertools
import threading
import time
import unittest

import torch
import torch.distributed as dist
from torch.distributed import ReduceOp

INTEGERS = [torch.int8, torch.uint8, torch.int16, torch.int32, torch.int64]
REALS = [torch.float16, torch.bfloat16, torch.float32, torch.float64]
DEFINITIONS = {
    ReduceOp.SUM: torch.add,
    ReduceOp.PRODUCT: torch.mul,
    ReduceOp.MIN: torch.minimum,
    ReduceOp.MAX: torch.maximum,
    ReduceOp.BAND: torch.bitwise_and,
    ReduceOp.BOR: torch.bitwise_or,
    ReduceOp.BXOR: torch.bitwise_xor,
}


def block(rank, *shape, dtype=torch.float32):
    """Small whole numbers, whose sums and products are exact in every type."""
    count = torch.Size(shape).numel()
    return ((torch.arange(count) * (rank + 1) + rank) % 3 + 1).view(shape).to(dtype)


def strided(tensor):
    """The same values, with gaps."""
    return torch.stack([tensor, tensor], dim=-1)[..., 0]


class Calls(unittest.TestCase):
    def setUp(self):
        self.rank, self.size = dist.get_rank(), dist.get_world_size()
        self.ranks = range(self.size)
        self.last = self.size - 1
        self.next, self.previous = (self.rank + 1) % self.size, (self.rank - 1) % self.size

    def same(self, actual, expected):
        torch.testing.assert_close(actual, expected, rtol=0, atol=0)

    def total(self, *shape, dtype=torch.float32):
        return sum(block(rank, *shape, dtype=dtype) for rank in self.ranks)

    def test_each_operator_on_each_type(self):
        for op, dtype in itertools.product(DEFINITIONS, [*INTEGERS, *REALS, torch.bool]):
            operands = [block(rank, 37).sub(dtype == torch.bool and 1 or 0).to(dtype)
                        for rank in self.ranks]
            data = operands[self.rank].clone()
            if dtype in REALS and op in (ReduceOp.BAND, ReduceOp.BOR, ReduceOp.BXOR):
                self.assertRaisesRegex(TypeError, "is not defined for", dist.all_reduce, data, op)
                continue
            dist.all_reduce(data, op)
            self.same(data, functools.reduce(DEFINITIONS[op], operands))

    def test_rare_types(self):
        for dtype in [torch.uint16, torch.uint32, torch.uint64, torch.float8_e4m3fn,
                      torch.complex64, torch.complex128]:
            data = block(self.rank, 5, dtype=dtype)
            dist.all_reduce(data)
            self.same(data.to(torch.complex128), self.total(5, dtype=torch.complex128))

    def test_averages_and_premultiplied_sums(self):
        for dtype in [*REALS, torch.int8]:
            data = torch.full((9,), 100 if dtype == torch.int8 else 2 * self.rank, dtype=dtype)
            dist.all_reduce(data, ReduceOp.AVG)
            self.same(data, torch.full_like(data, 100 if dtype == torch.int8 else self.last))
        data = block(self.rank, 9)
        dist.all_reduce(data, dist._make_nccl_premul_sum(0.5))
        self.same(data, self.total(9) / 2)

    def test_sparse_tensors(self):
        def operand(rank):
            return block(rank, 6, 2) * (torch.arange(6) % (rank + 2) == 1).view(6, 1)

        data = operand(self.rank).to_sparse(1)
        dist.all_reduce(data)
        self.same(data.to_dense(), sum(map(operand, self.ranks)))

    def test_rooted_calls(self):
        for arrange, count in itertools.product([torch.clone, strided], [0, 3, 200_000]):
            own = block(self.rank, count)
            data = arrange(own)
            dist.broadcast(data, self.last)
            self.same(data, block(self.last, count))
            data = arrange(own)
            dist.reduce(data, self.last)
            self.same(data, self.total(count) if self.rank == self.last else own)
            parts = [arrange(torch.zeros(count)) for _ in self.ranks] if self.rank == 0 else None
            dist.gather(arrange(own), parts, 0)
            dist.scatter(data, parts and parts[::-1], 0)
            self.same(data, block(self.last - self.rank, count))

    def test_all_gather(self):
        for arrange, count in itertools.product([torch.clone, strided], [2, 100_000]):
            expected = [block(rank, count + rank) for rank in self.ranks]
            parts = [arrange(torch.zeros_like(part)) for part in expected]
            dist.all_gather(parts, arrange(expected[self.rank]))
            self.same(parts, expected)
            whole = arrange(torch.zeros(self.size, count))
            dist.all_gather_into_tensor(whole, arrange(block(self.rank, 1, count)))
            self.same(whole, torch.stack([block(rank, count) for rank in self.ranks]))

    def test_an_input_may_lie_in_the_output(self):
        for place in [self.rank, 0]:
            whole = torch.zeros(self.size, 5)
            whole[place] = block(self.rank, 5)
            dist.all_gather_into_tensor(whole.view(-1), whole[place])
            self.same(whole, torch.stack([block(rank, 5) for rank in self.ranks]))
            whole = block(self.rank, self.size, 5)
            dist.reduce_scatter_tensor(whole[place], whole.view(-1))
            self.same(whole[place], self.total(self.size, 5)[self.rank])

    def test_reduce_scatter(self):
        for arrange in [torch.clone, strided]:
            share = arrange(torch.zeros(40_000))
            dist.reduce_scatter_tensor(share, arrange(block(self.rank, self.size * 40_000)),
                                       ReduceOp.AVG)
            self.same(share, (self.total(self.size, 40_000) / self.size)[self.rank])
            share = arrange(torch.zeros(self.rank + 1))
            dist.reduce_scatter(share, [arrange(block(self.rank, to + 1)) for to in self.ranks])
            self.same(share, self.total(self.rank + 1))

    def test_all_to_all(self):
        rows = torch.zeros(self.size, 3)
        dist.all_to_all_single(rows, strided(block(self.rank, self.size, 3)))
        self.same(rows, torch.stack([block(rank, self.size, 3)[self.rank] for rank in self.ranks]))

        sent = [block(self.rank, to + 2 * self.rank, 2) for to in self.ranks]
        expected = [block(rank, self.rank + 2 * rank, 2) for rank in self.ranks]
        parts = [strided(torch.zeros_like(part)) for part in expected]
        dist.all_to_all(parts, sent)
        self.same(parts, expected)
        rows = torch.zeros_like(torch.cat(expected))
        dist.all_to_all_single(rows, torch.cat(sent), [*map(len, expected)], [*map(len, sent)])
        self.same(rows, torch.cat(expected))

    def test_coalesced_calls(self):
        tensors = [block(self.rank, 3), block(self.rank, 4)]
        wholes = [torch.zeros(self.size * len(tensor)) for tensor in tensors]
        with dist._coalescing_manager():
            for whole, tensor in zip(wholes, tensors):
                dist.all_gather_into_tensor(whole, tensor)
        self.same(wholes[1], torch.cat([block(rank, 4) for rank in self.ranks]))
        with dist._coalescing_manager():
            for tensor in tensors:
                dist.all_reduce(tensor)
        self.same(tensors, [self.total(3), self.total(4)])

    def test_messages(self):
        received = strided(torch.zeros(300_000))
        works = dist.batch_isend_irecv([
            dist.P2POp(dist.irecv, received, self.previous, tag=4),
            dist.P2POp(dist.isend, strided(block(self.rank, 300_000)), self.next, tag=4)])
        for work in works:
            work.wait()
        self.same(received, block(self.previous, 300_000))
        dist.isend(block(self.rank + 1, 300_000), self.next)  # nothing holds this work
        self.assertEqual(dist.recv(received), self.previous)
        self.same(received, block(self.previous + 1, 300_000))

    def test_objects(self):
        everyone = [None] * self.size
        dist.all_gather_object(everyone, {"rank": "x" * self.rank})
        self.assertEqual(everyone, [{"rank": "x" * rank} for rank in self.ranks])
        mine = [None]
        dist.scatter_object_list(mine, everyone if self.rank == 0 else None, src=0)
        self.assertEqual(mine, [everyone[self.rank]])

    def test_subgroups(self):
        members = [self.last, 0]
        group = dist.new_group(members)
        if self.rank in members:
            data = block(self.rank, 4)
            dist.broadcast(data, self.last, group)
            self.same(data, block(self.last, 4))
            dist.destroy_process_group(group)
        dist.barrier()

    def test_parameters_and_inference_tensors(self):
        parameter = torch.nn.Parameter(strided(block(self.rank, 4)))
        dist.all_reduce(parameter)
        self.same(parameter.detach(), self.total(4))
        with torch.inference_mode():
            data = strided(block(self.rank, 4))
            dist.all_reduce(data, async_op=True).get_future().wait()
        self.same(data, self.total(4))

    def test_futures_complete_while_the_program_is_elsewhere(self):
        data, letter = strided(block(self.rank, 500_000)), torch.zeros(1)
        works = [dist.irecv(letter, self.previous), dist.all_reduce(data, async_op=True)]
        ended = [threading.Event() for _ in works]
        for work, event in zip(works, ended):
            work.get_future().add_done_callback(lambda _, event=event: event.set())
        self.assertTrue(ended[1].wait(60))
        self.same(data, self.total(500_000))
        dist.send(torch.ones(1), self.next)
        self.assertTrue(ended[0].wait(60))
        self.same(letter, torch.ones(1))

    def test_the_future_of_a_message_does_not_wait_for_a_collective(self):
        letter, total = torch.zeros(1), torch.ones(1)
        if self.rank == 0:
            reduced = dist.all_reduce(total, async_op=True).get_future()
            dist.irecv(letter, 1).get_future().wait()
            dist.send(letter, 1)
            reduced.wait()
        else:
            if self.rank == 1:
                dist.send(letter, 0)
                dist.recv(letter, 0)
            dist.all_reduce(total)
        self.assertEqual(total.item(), self.size)

    def test_collectives_of_callbacks_keep_one_order(self):
        def again(future):
            time.sleep(0.002 * self.rank)
            return dist.all_reduce(future.value()[0], async_op=True).get_future().wait()[0]

        futures = []
        for count in range(1, 30):
            work = dist.all_reduce(torch.ones(count), async_op=True)
            futures.append(work.get_future().then(again))
            time.sleep(0.001 * ((count + self.rank) % 3))
        for count, future in enumerate(futures, 1):
            self.same(future.wait(), torch.full((count,), self.size**2.0))

    def test_a_wait_with_a_limit_can_be_repeated(self):
        letter = torch.zeros(1)
        work = dist.irecv(letter, self.previous)
        with self.assertRaisesRegex(dist.DistBackendError, "timed out after 20 ms"):
            work.wait(datetime.timedelta(milliseconds=20))
        self.assertFalse(work.is_completed())
        dist.barrier()
        dist.send(torch.ones(1), self.next)
        work.wait()
        self.same(letter, torch.ones(1))

    def test_bad_arguments(self):
        backend = dist.group.WORLD._get_backend(torch.device("cpu"))
        with self.assertRaisesRegex(ValueError, "is on meta, but Weft takes only CPU tensors"):
            backend.allreduce([torch.ones(1, device="meta")])
        with self.assertRaisesRegex(ValueError, "does not hold"):
            dist.all_gather_into_tensor(torch.zeros(self.size + 1), torch.zeros(1))
        with self.assertRaisesRegex(dist.DistBackendError, "tag -1 is negative"):
            dist.send(torch.zeros(1), self.next, tag=-1)
        dist.barrier()


if __name__ == "__main__":
    dist.init_process_group("weft", timeout=datetime.timedelta(seconds=100))
    if not unittest.main(exit=False, failfast=True, verbosity=0).result.wasSuccessful():
        raise SystemExit(1)
    dist.destroy_process_group()
