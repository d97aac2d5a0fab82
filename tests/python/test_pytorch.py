"""Starts the jobs that test the PyTorch back end. It needs `weft` on PATH."""

import os
import socket
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

HERE = Path(__file__).parent
SETTINGS = {"OMP_NUM_THREADS": "1", "GLOO_SOCKET_IFNAME": "lo", "FI_TCP_IFACE": "lo"}


def start(command, **settings):
    return subprocess.Popen(["timeout", "-k", "5", "120", *map(str, command)], text=True,
                            env={**os.environ, **SETTINGS, **settings},
                            stdout=subprocess.PIPE, stderr=subprocess.STDOUT)


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return str(probe.getsockname()[1])


def weft_run(ranks):
    return ["weft", "run", "-n", ranks, sys.executable]


def torchrun(ranks):
    return [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node", ranks,
            "--master-addr", "127.0.0.1", "--local-addr", "127.0.0.1", "--master-port", free_port()]


class Jobs(unittest.TestCase):
    def output_of(self, command, **settings):
        job = start(command, **settings)
        output = job.communicate()[0]
        self.assertEqual(job.returncode, 0, output)
        return output

    def ending(self, name):
        """The status and the output of each of two ranks, which no launcher ends."""
        place = {"WORLD_SIZE": "2", "MASTER_ADDR": "127.0.0.1", "MASTER_PORT": free_port()}
        ranks = [start([sys.executable, HERE / "endings.py", name], RANK=str(rank), **place)
                 for rank in range(2)]
        outputs = [rank.communicate()[0] for rank in ranks]
        return [rank.returncode for rank in ranks], outputs

    def test_calls(self):
        self.output_of([*torchrun(2), HERE / "calls.py"])
        self.output_of([*weft_run(3), HERE / "calls.py"])
        self.output_of([*weft_run(3), HERE / "calls.py"], WEFT_NODES="0,1,1")

    def test_training(self):
        for launcher, ranks, settings in [
                (weft_run, 2, {}), (torchrun, 2, {"WEFT_NODES": "0,1"}),
                (weft_run, 4, {"WEFT_NODES": "0,1,1,0"}), (torchrun, 4, {})]:
            with self.subTest(launcher=launcher.__name__, ranks=ranks), \
                    tempfile.TemporaryDirectory() as folder:
                self.output_of([*launcher(ranks), HERE / "training.py", folder], **settings)

    def test_example(self):
        output = self.output_of([*weft_run(2), HERE.parents[1] / "examples/train.py"],
                                TORCH_DISTRIBUTED_DEBUG="DETAIL")
        self.assertRegex(output, r"2 ranks reached an accuracy of 0\.9[5-9]")

    def test_a_mismatch_is_an_exception_with_the_report(self):
        for name in ["mismatch", "mismatch_in_future"]:
            statuses, outputs = self.ending(name)
            self.assertEqual(statuses, [1, 1], outputs)
            self.assertRegex("".join(outputs), r"Error: .*does not match.*12 bytes.*16 bytes")

    def test_a_survivor_can_save_its_work(self):
        statuses, outputs = self.ending("loss")
        self.assertEqual(statuses[0], 0, outputs)
        self.assertRegex(outputs[0], "saved after: .*rank 1 is lost")

    def test_an_exception_is_printed_and_reaches_the_others(self):
        statuses, outputs = self.ending("exception")
        self.assertEqual(statuses, [1, 1], outputs)
        self.assertRegex(outputs[0], "DistBackendError: .*rank 1 is lost")
        self.assertIn("KeyError: 'the mesh is inside out'", outputs[1])

    def test_a_time_limit_ends_one_group(self):
        statuses, outputs = self.ending("time_limit")
        self.assertEqual(statuses, [0, 0], outputs)
        self.assertIn("all_reduce timed out on rank 0 of its group, after 300 ms", outputs[0])
        self.assertIn("revoked", outputs[1])
        self.assertIn("the other group works", outputs[0])

    def test_a_rank_may_end_without_destroying_its_group(self):
        self.assertEqual(self.ending("early_exit"), ([0, 0], ["total 2.0\n", "total 1.0\n"]))

    def test_works_may_outlive_their_group(self):
        self.assertEqual(self.ending("leftover"), ([0, 0], ["2 works are left\n"] * 2))

    def test_torchrun_can_restart_its_workers(self):
        output = self.output_of([*torchrun(2), "--max-restarts", 1, HERE / "endings.py", "restart"])
        self.assertEqual(output.count("restarted"), 2)

    def test_a_group_can_start_again(self):
        expected = "life 1 [2.0, 2.0]\nlife 2 [4.0, 4.0]\nlife 3 [6.0, 6.0]\n"
        self.assertEqual(self.ending("again"), ([0, 0], [expected] * 2))
        statuses, outputs = self.ending("beside_gloo")
        self.assertEqual(statuses, [0, 0], outputs)
        self.assertIn("total 2.0", outputs[0])


if __name__ == "__main__":
    unittest.main()
