// Names loaded functions for `perf report`.
#pragma once

#include "tenon/driver/library/loader/object_view.h"

namespace tenon {

/// Appends to /tmp/perf-PID.map. The section headers of `object` say where it lies.
void addToPerfMap(const ObjectView& object);

}  // namespace tenon
