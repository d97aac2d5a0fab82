weft_layer(plan
  SOURCES algorithms/allgather.cpp algorithms/allreduce.cpp algorithms/alltoall.cpp
          algorithms/bank.cpp algorithms/bank_reductions.cpp algorithms/barrier.cpp algorithms/bcast.cpp
          algorithms/gather_scatter.cpp algorithms/hierarchy.cpp algorithms/intercommunicator.cpp
          algorithms/levels.cpp algorithms/mapped.cpp algorithms/neighbor.cpp algorithms/reduce.cpp
          algorithms/reduce_scatter.cpp algorithms/scan.cpp ir/arguments.cpp ir/blocks.cpp
          ir/builder.cpp ir/hazards.cpp ir/placement.cpp lower/lowering.cpp
          patterns/recursive_exchange.cpp patterns/trees.cpp select/catalog.cpp
          select/cost_model.cpp select/job_policy.cpp select/policy.cpp select/schedule.cpp
          select/selection.cpp select/tuning_file.cpp
  USES weft_base)

weft_layer(verifier
  SOURCES verify/contract.cpp verify/describe.cpp verify/fragment_run.cpp verify/memory.cpp
          verify/remote_steps.cpp verify/scenario.cpp verify/survey.cpp verify/trace.cpp
          verify/verifier.cpp
  USES weft_plan)

weft_layer(simulator
  SOURCES simulate/simulator.cpp simulate/step_graph.cpp
  USES weft_plan)
