// The library's only signal handler, for jobs that have asked for a profile or a trace.
#pragma once

namespace weft::impl {

/// If SIGTERM has its default action, it will call `last_words` first, which must be safe in a
/// signal handler. The process then dies of that signal, as it would have.
void delay_termination(void (*last_words)());
/// Leaves alone a handler that the program has installed since.
void stop_delaying_termination();

}  // namespace weft::impl
