// All of Weft's C++ API, but for the conversions in <weft/mpi.hpp>.
#pragma once

#include <weft/buffers.hpp>
#include <weft/communicator.hpp>
#include <weft/error.hpp>
#include <weft/float16.hpp>
#include <weft/grid.hpp>
#include <weft/job.hpp>
#include <weft/layout.hpp>
#include <weft/operators.hpp>
#include <weft/plan.hpp>
#include <weft/request.hpp>
#include <weft/types.hpp>
