#pragma once

namespace weft::impl {

/// The processor socket that this thread is bound to. -1 if it may run on several, or if the
/// system does not say.
int own_socket();

}  // namespace weft::impl
