// One run's counts, as text for a terminal.
#pragma once

#include <string>

#include "tenon/lab/counts/counts.h"
#include "tenon/pipeline/profile/profile.h"

namespace tenon {

/// The totals by cause, then the functions and the call sites that cost the most.
std::string describeCounts(const Counts& counts);
/// Its totals, then the functions that branched most.
std::string describeProfile(const Profile& profile);

}  // namespace tenon
