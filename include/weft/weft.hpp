// All of Weft's C++ API, but for <weft/mpi.hpp> and <weft/serialized.hpp>, which need other
// headers.
#pragma once

#include <weft/atomics.hpp>
#include <weft/buffers.hpp>
#include <weft/communicator.hpp>
#include <weft/descriptor.hpp>
#include <weft/dispatcher.hpp>
#include <weft/error.hpp>
#include <weft/exposure.hpp>
#include <weft/file.hpp>
#include <weft/float16.hpp>
#include <weft/future.hpp>
#include <weft/grid.hpp>
#include <weft/job.hpp>
#include <weft/layout.hpp>
#include <weft/memory.hpp>
#include <weft/operators.hpp>
#include <weft/plan.hpp>
#include <weft/request.hpp>
#include <weft/shared_table.hpp>
#include <weft/store.hpp>
#include <weft/transfer.hpp>
#include <weft/types.hpp>
