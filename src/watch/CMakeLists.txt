weft_layer(watch
  SOURCES clock.cpp deadlock.cpp directory.cpp inquiry.cpp ledger.cpp ledgers.cpp mismatch.cpp
          site.cpp sockets.cpp standing.cpp switchboard.cpp table.cpp tethers.cpp watch.cpp
          wire.cpp witness.cpp
  USES weft_engine)
set_source_files_properties(wire.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
