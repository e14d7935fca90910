#include "tenon/targets/debug/function_description.h"

#include <algorithm>

#include "tenon/ir/debug/bindings.h"
#include "tenon/ir/support/sort.h"
#include "tenon/targets/debug/follow_variables.h"

namespace tenon {
namespace {

class FunctionDescriber {
 public:
  FunctionDescriber(CodeList& code, Function& function, const Points& points, VariableFlow& flow,
                    const Target& target)
      : code_(code),
        function_(function),
        view_(function.view),
        points_(points),
        flow_(flow),
        target_(target),
        writer_(out_, target.registers) {}

  FunctionDescription run(const Frame& frame) {
    out_.symbol = function_.symbol;
    out_.location = function_.sourceLocation;
    out_.end = 2 * code_.operations.size();
    for (const SourceScope& scope : view_.scopes) out_.scopes.add({scope});
    if (out_.scopes.empty()) out_.scopes.add();
    for (const MergedTail& tail : code_.mergedTails) blurLocations(tail);
    findScopeRanges();

    Vector<Sojourn> sojourns;
    if (hasBindings(function_)) {
      const RegisterSet unwound = target_.physical->convention(ConventionName::Platform)->preserved;
      sojourns = followVariables(code_, points_, flow_, unwound, writer_, out_);
    }
    for (const auto [piece, cell] : flow_.homes()) sojourns.push_back({{0, out_.end}, piece, cell});
    listVariables(sojourns);
    if (view_.record) out_.recordOffset = frame.offsetOf(slotOf(view_.record));
    markPlaces();
    return std::move(out_);
  }

 private:
  SourceScopeId commonScope(SourceScopeId first, SourceScopeId second) const {
    while (first != second) {
      SourceScopeId& later = first > second ? first : second;
      later = out_.scopes[later].parent;
    }
    return first;
  }

  /// Code that serves two lines is neither's statement, and lies in the scope that has both.
  void blurLocations(const MergedTail& tail) {
    const auto kept = code_.function->code(tail.keeper).subspan(tail.entry);
    const auto dropped = code_.function->code(tail.block).subspan(tail.ownCount);
    for (size_t i = 0; i < kept.size() && i < dropped.size(); ++i) {
      Location location = function_.locationOf(kept[i].source);
      const Location other = function_.locationOf(dropped[i].source);
      location.isDisplaced |= location.file != other.file || location.line != other.line;
      if (location.scope && other.scope) location.scope = commonScope(location.scope, other.scope);
      function_.setLocation(kept[i].source, location);
    }
  }

  void findScopeRanges() {
    SourceScopeId current = kRootScope;
    const auto moveTo = [&](SourceScopeId next, CodePoint now) {
      const SourceScopeId common = commonScope(current, next);
      for (; current != common; current = out_.scopes[current].parent)
        out_.scopes[current].ranges.back().end = now;
      for (current = next; next != common; next = out_.scopes[next].parent)
        out_.scopes[next].ranges.push_back({now, now});
    };
    out_.scopes[kRootScope].ranges.push_back({0, out_.end});
    for (uint32_t i = 0; i < code_.operations.size(); ++i) {
      const Operation& operation = code_.operations[i];
      if (operation.is(generic::kLabel, generic::kUnwind) || !operation.source) continue;
      const SourceScopeId scope = function_.locationOf(operation.source).scope;
      if (scope.index < out_.scopes.size() && scope != current) moveTo(scope, 2 * i);
    }
    moveTo(kRootScope, out_.end);
  }

  void listVariables(Vector<Sojourn>& sojourns) {
    const auto variableOf = [&](const Sojourn& each) { return flow_.formOf(each.piece).variable; };
    eraseIf(sojourns, [&](const Sojourn& each) {
      const auto& ranges = out_.scopes[view_.variables[variableOf(each)].scope].ranges;
      const auto* next = std::ranges::upper_bound(ranges, each.range.begin, {}, &CodeRange::end);
      return next == ranges.end() || next->begin >= each.range.end;
    });
    sortBy(sojourns, [](const Sojourn& each) { return each.range.begin; });
    sortBy(sojourns, [&](const Sojourn& each) { return variableOf(each).index; });
    const Sojourn* next = sojourns.begin();
    for (const SourceVariableId id : view_.variables.ids()) {
      const Sojourn* first = next;
      while (next != sojourns.end() && variableOf(*next) == id) ++next;
      const auto start = static_cast<uint32_t>(out_.whereabouts.size());
      addWhereabouts({first, next});
      out_.variables.push_back(
          {view_.variables[id], {start, static_cast<uint32_t>(out_.whereabouts.size() - start)}});
      if (id == view_.staticLink && next - first == 1 && flow_.formOf(first->piece).isAddress) {
        out_.staticLink = out_.whereabouts.back().expression;
        out_.parent = view_.parent;
      }
    }
    std::ranges::sort(out_.variables, {},
                      [](const SourceVariable& each) { return std::pair(each.scope, each.entry); });
  }

  /// Of one variable. A new entry starts wherever a piece comes or goes.
  void addWhereabouts(std::span<const Sojourn> sojourns) {
    const auto offsetOf = [&](const Sojourn& each) {
      return flow_.formOf(each.piece).fragment.offset;
    };
    present_.clear();
    for (CodePoint now = 0; !sojourns.empty() || !present_.empty();) {
      if (present_.empty()) now = sojourns.front().range.begin;
      for (; !sojourns.empty() && sojourns.front().range.begin == now;
           sojourns = sojourns.subspan(1)) {
        present_.insert(
            std::ranges::upper_bound(present_, offsetOf(sojourns.front()), {}, offsetOf),
            sojourns.front());
      }
      CodePoint end = sojourns.empty() ? out_.end : sojourns.front().range.begin;
      for (const Sojourn& each : present_) end = std::min(end, each.range.end);
      out_.whereabouts.push_back({{std::exchange(now, end), end}, expressionOfPresent()});
      eraseIf(present_, [&](const Sojourn& each) { return each.range.end == now; });
    }
  }

  Slice expressionOfPresent() {
    uint32_t reached = 0;
    for (const Sojourn& each : present_) {
      const Binding& form = flow_.formOf(each.piece);
      const auto [offset, bytes] = form.fragment;
      if (offset < reached) continue;
      if (offset > reached) writer_.endPiece(offset - reached);
      writer_.putLocation(flow_[each.cell], view_.stepsOf(form), form.isAddress,
                          flow_[each.piece].bytes);
      if (bytes == 0) return writer_.take();
      writer_.endPiece(bytes);
      reached = offset + bytes;
    }
    // gdb would show zeros for the rest.
    const DebugId entry = view_.variables[flow_.formOf(present_.front().piece).variable].entry;
    const uint64_t size =
        function_.module->descriptions.byteSizeOf(entry, function_.pointerType().bytes());
    if (size > reached) writer_.endPiece(size - reached);
    return writer_.take();
  }

  void markPlaces() {
    code_.isDescribed.resize(code_.operations.size() + 1);
    const auto mark = [&](CodeRange range) {
      code_.isDescribed[(range.begin + 1) / 2] = code_.isDescribed[(range.end + 1) / 2] = true;
    };
    for (const FunctionDescription::Scope& scope : out_.scopes)
      std::ranges::for_each(scope.ranges, mark);
    for (const FunctionDescription::Whereabouts& each : out_.whereabouts) mark(each.range);
    for (const FunctionDescription::Call& call : out_.calls) mark({0, call.returnAddress});
  }

  CodeList& code_;
  Function& function_;
  const SourceView& view_;
  const Points& points_;
  VariableFlow& flow_;
  const Target& target_;
  FunctionDescription out_;
  ExpressionWriter writer_;
  Vector<Sojourn> present_;
};

}  // namespace

FunctionDescription describeFunction(CodeList& code, Function& function, const Points& points,
                                     VariableFlow& flow, const Frame& frame, const Target& target) {
  if (function.sourceLocation.line == 0) return {};
  return FunctionDescriber(code, function, points, flow, target).run(frame);
}

}  // namespace tenon
