weft_layer(plan
  SOURCES
    across.cpp arguments.cpp blocks.cpp builder.cpp call.cpp catalog.cpp hazards.cpp
    cost.cpp counting.cpp cutting.cpp hierarchy.cpp job_policy.cpp levels.cpp lowering.cpp
    mapping.cpp placement.cpp
    policy.cpp remote_steps.cpp schedule.cpp selection.cpp tally.cpp tuning_file.cpp
    patterns/accumulator.cpp patterns/folding.cpp patterns/knomial_tree.cpp
    patterns/in_order_tree.cpp patterns/nary_tree.cpp
    algorithms/allgather.cpp algorithms/allreduce.cpp algorithms/alltoall.cpp algorithms/bank.cpp
    algorithms/barrier.cpp algorithms/bcast.cpp algorithms/gather_scatter.cpp
    algorithms/mapped_movement.cpp algorithms/mapped_reductions.cpp
    algorithms/neighbor.cpp algorithms/reduce.cpp algorithms/reduce_scatter.cpp algorithms/scan.cpp
  USES weft_base)

weft_layer(verifier
  SOURCES
    verifier/contract.cpp verifier/describe.cpp verifier/fragment_run.cpp verifier/memory.cpp
    verifier/raising.cpp verifier/remote_steps.cpp
    verifier/reuse.cpp verifier/scenario.cpp verifier/survey.cpp verifier/symbols.cpp
    verifier/trace.cpp verifier/verifier.cpp
  USES weft_plan)

weft_layer(simulator
  SOURCES simulator/simulator.cpp simulator/sketch.cpp simulator/step_graph.cpp
          simulator/timeline.cpp
  USES weft_plan)
