weft_layer(plan
  SOURCES algorithms/allgather.cpp algorithms/allreduce.cpp algorithms/alltoall.cpp
          algorithms/bank.cpp algorithms/barrier.cpp algorithms/bcast.cpp
          algorithms/gather_scatter.cpp algorithms/hierarchy.cpp algorithms/intercommunicator.cpp
          algorithms/levels.cpp algorithms/mapped_movement.cpp algorithms/mapped_reductions.cpp
          algorithms/mapping.cpp algorithms/neighbor.cpp algorithms/reduce.cpp
          algorithms/reduce_scatter.cpp algorithms/scan.cpp ir/arguments.cpp ir/blocks.cpp
          ir/builder.cpp ir/call.cpp ir/hazards.cpp ir/placement.cpp ir/remote_steps.cpp
          lower/counting.cpp lower/lowering.cpp patterns/accumulator.cpp patterns/folding.cpp
          patterns/in_order_tree.cpp patterns/knomial_tree.cpp patterns/nary_tree.cpp
          select/catalog.cpp select/cost.cpp select/cost_model.cpp select/cutting.cpp
          select/job_policy.cpp select/policy.cpp select/schedule.cpp select/selection.cpp
          select/tuning_file.cpp
  USES weft_base)

weft_layer(verifier
  SOURCES verify/contract.cpp verify/describe.cpp verify/fragment_run.cpp verify/memory.cpp
          verify/raising.cpp verify/remote_steps.cpp verify/reuse.cpp verify/scenario.cpp
          verify/survey.cpp verify/symbols.cpp verify/trace.cpp verify/verifier.cpp
  USES weft_plan)

weft_layer(simulator
  SOURCES simulate/scenario.cpp simulate/simulator.cpp simulate/step_graph.cpp simulate/timeline.cpp
  USES weft_plan)
