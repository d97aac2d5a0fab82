// What Python sees of the back end.
#include <torch/csrc/utils/pybind.h>

#include "backend.hpp"

namespace py = pybind11;

namespace {

bool is_handling_exception() {
  const py::gil_scoped_acquire held;
  return !py::module_::import("sys").attr("exc_info")()[py::int_{0}].is_none();
}

c10::intrusive_ptr<c10d::Backend> create(const c10d::DistributedBackendOptions& options) {
  return c10::make_intrusive<weft_torch::Backend>(options, is_handling_exception);
}

}  // namespace

PYBIND11_MODULE(_backend, module) {
  module.attr("torch_version") = C10_STRINGIZE(WEFT_TORCH_VERSION);
  module.def("create", &create, py::call_guard<py::gil_scoped_release>());
}
