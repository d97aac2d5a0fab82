"""What is measured, and in which surroundings."""

import os
from dataclasses import dataclass, field

CORES = len(os.sched_getaffinity(0))
POWERS_OF_TWO = [2**power for power in range(3, 23)]
MESSAGES = ["pingpong", "strided", "exchange", "stream"]
COLLECTIVES = [
    "barrier",
    "bcast",
    "reduce",
    "allreduce",
    "allreduce_in_place",
    "allgather",
    "alltoall",
]
OTHER_MESSAGES = """ssend bsend any_source probe mprobe replace waitany testsome idle_testany
    isendrecv partitioned""".split()
OTHER_COLLECTIVES = """ibarrier ibcast ireduce changing_allreduce inter_allreduce scan exscan
    reduce_scatter_block reduce_scatter gather gatherv scatter scatterv iallgather ialltoall
    alltoall_in_place alltoallv ialltoallv alltoallw neighbor_allgather ineighbor_alltoallv idup
    cart_create create_group""".split()
ONE_SIDED = """pscw_put lock_put strided_put put_stream dynamic_put rget accumulate get_accumulate
    compare_and_swap win_allocate""".split()

# Every library gets all of these, and ignores the others' variables.
ON_THIS_HOST = {
    "FI_PROVIDER": "tcp",
    "FI_TCP_IFACE": "lo",
    "HYDRA_IFACE": "lo",
    "I_MPI_FABRICS": "shm",
    "I_MPI_HYDRA_IFACE": "lo",
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_btl": "self,sm",
    "OMPI_MCA_btl_tcp_if_include": "lo",
    "OMPI_MCA_pml": "ob1",
    "UCX_TLS": "self,sm",
}
WITH_A_CORE_EACH = {"HYDRA_BINDING": "core"}
SHARING_CORES = {
    "I_MPI_SPIN_COUNT": "1",
    "I_MPI_THREAD_YIELD": "2",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
}
OVER_TCP = {
    "I_MPI_FABRICS": "ofi",
    "MPIR_CVAR_CH4_NETMOD": "ofi",
    "MPIR_CVAR_NOLOCAL": "1",
    "OMPI_MCA_btl": "self,tcp",
    "WEFT_TRANSPORT": "tcp",
}


@dataclass
class Job:
    ranks: int
    program: str
    arguments: list[str] = field(default_factory=list)
    settings: dict[str, str] = field(default_factory=dict)

    def environment(self) -> dict[str, str]:
        placing = WITH_A_CORE_EACH if self.ranks <= CORES else SHARING_CORES
        return ON_THIS_HOST | placing | self.settings


@dataclass
class Suite:
    title: str
    jobs: list[Job]
    # The sizes that its table has columns for. Its plot has them all.
    columns: list[int]
    size_unit: str = "bytes"


def timing(
    cases: list[str], sizes: list[int], ranks: int = 2, memory: str = "heap", most_calls: int = 256
) -> Job:
    return Job(ranks, "mpi_times", [memory, str(most_calls), *cases, *map(str, sizes)])


def under(settings: dict[str, str], job: Job) -> Job:
    return Job(job.ranks, job.program, job.arguments, settings)


ALL_COLUMNS = [8, 1 << 10, 32 << 10, 256 << 10, 4 << 20]
SHORT_AND_LONG = [24, 3000, 200_000]
JOB_SIZES = [2, 4, 8, 16, 32, 64]
SUITES = {
    "messages": Suite("Messages in shared memory", [timing(MESSAGES, POWERS_OF_TWO)], ALL_COLUMNS),
    "collectives": Suite(
        "Collectives in shared memory", [timing(COLLECTIVES, POWERS_OF_TWO)], ALL_COLUMNS
    ),
    "others": Suite(
        "The other calls in shared memory",
        [
            timing(cases, SHORT_AND_LONG, most_calls=64)
            for cases in (OTHER_MESSAGES, OTHER_COLLECTIVES, ONE_SIDED)
        ],
        SHORT_AND_LONG,
    ),
    "allocated": Suite(
        "Buffers from MPI_Alloc_mem",
        [
            under(
                {"I_MPI_SHM_HEAP": "1"},
                timing(
                    ["pingpong", "allreduce", "alltoall"], POWERS_OF_TWO[12:], memory="alloc_mem"
                ),
            )
        ],
        ALL_COLUMNS[2:],
    ),
    "crowded": Suite(
        "Four ranks to a core",
        [
            timing(
                ["barrier", "bcast", "allreduce", "alltoall"],
                ALL_COLUMNS[:4],
                4 * CORES,
                most_calls=8,
            )
        ],
        ALL_COLUMNS[:4],
    ),
    "tcp": Suite(
        "Messages over TCP",
        [under(OVER_TCP, timing(["pingpong", "exchange", "stream"], POWERS_OF_TWO, most_calls=64))],
        ALL_COLUMNS,
    ),
    "start": Suite(
        "Starting", [Job(ranks, "only_start") for ranks in JOB_SIZES], JOB_SIZES, "ranks"
    ),
}
