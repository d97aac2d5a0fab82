// Error codes: the predefined classes, the codes that carry the text of one error, and those that
// the program adds.
#pragma once

#include <optional>
#include <string>

namespace weft::mpi {

/// A new code of a predefined class. It keeps its text until many more errors have come.
int code_with_text(int error_class, std::string text);

/// Both give nothing for a number that is no error code.
std::optional<int> class_of(int code);
std::optional<std::string> text_of(int code);

/// Such as "MPI_ERR_RANK", or the number of a class that the program added.
std::string name_of_class(int error_class);

/// The attribute MPI_LASTUSEDCODE.
const int& last_used_class();

}  // namespace weft::mpi
