#pragma once

/// Marks what the shared library exports; all else is hidden.
#define WEFT_EXPORT __attribute__((visibility("default")))
