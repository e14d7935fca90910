// Carries out a plan: replaces the module's functions with ones that use no nesting.
#pragma once

#include "tenon/frames/nesting/plan.h"

namespace tenon::nesting {

/// Uses up the bodies in `nest`.
void rewriteModule(Nest& nest, const Lifetimes& lifetimes, const Plan& plan);

}  // namespace tenon::nesting
