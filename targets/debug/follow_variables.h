// Walks finished code, and notes over which ranges each piece of a variable is in which cell.
//
// VariableFlow knows the points, of which layout and peepholes have since copied, merged, expanded
// or dropped some. Wherever that leaves a cell in doubt, the cell is not used.
#pragma once

#include "tenon/targets/debug/location_expression.h"

namespace tenon {

struct Sojourn {
  CodeRange range;
  ThingId piece;
  ThingId cell;
};

/// Also adds the function's calls to `out`. A debugger can find `unwound` registers in an outer
/// frame, whatever the frames inside it have done.
Vector<Sojourn> followVariables(const CodeList& code, const Points& points, VariableFlow& flow,
                                RegisterSet unwound, ExpressionWriter& writer,
                                FunctionDescription& out);

}  // namespace tenon
