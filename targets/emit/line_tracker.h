// Decides which instructions start a new row of the line table.
#pragma once

#include "tenon/ir/function.h"
#include "tenon/ir/machine/operation.h"

namespace tenon {

class LineTracker {
 public:
  explicit LineTracker(const Function& function)
      : function_(function), isOn_(function.module->keepsLocations) {}

  /// Whether the function's first byte has a row. If so, current() is that row.
  bool start() { return isOn_ && moveTo(function_.sourceLocation); }
  /// Likewise for `operation`. One that comes from nowhere continues the row before it.
  bool advance(const Operation& operation) {
    return isOn_ && operation.source && moveTo(function_.locationOf(operation.source));
  }
  Location current() const { return current_; }

 private:
  bool moveTo(Location next) {
    if (!next.file || next.line == 0 || next == current_) return false;
    if (next.isDisplaced && next.file == current_.file && next.line == current_.line) return false;
    current_ = next;
    return true;
  }

  const Function& function_;
  bool isOn_;
  Location current_;
};

}  // namespace tenon
