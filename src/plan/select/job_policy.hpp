// The policy that the settings and the tuning file give.
#pragma once

#include <string>

#include "base/settings.hpp"
#include "plan/select/selection.hpp"
#include "plan/select/tuning_file.hpp"

namespace weft::impl {

// These throw `Errc::setting` for a bad `WEFT_ALGORITHM` or tuning file.
Policy policy_from(const Settings& given, const Tuning& tuning);
/// The policy of this process's settings and the file that they name, read at the first call.
const Policy& job_policy();

// What ranks compare. Each is one word, and the same for settings that mean the same.
std::string spell_forced(const Policy& policy);
std::string tuning_digest(const Policy& policy);

/// For example `WEFT_ALGORITHM's bcast=chain`, or the same with the tuning file and its line.
std::string describe(const Rule& rule);
/// Which rule gave way to what, and why. The decision must have refused a rule.
std::string describe_refusal(const Decision& decision);

}  // namespace weft::impl
