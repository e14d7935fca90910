// Where a compiled function's scopes and variables lie. It refers to nothing of the function's IR
// or machine code.
#pragma once

#include "tenon/ir/debug/source_view.h"
#include "tenon/ir/support/byte_buffer.h"
#include "tenon/targets/debug/variable_flow.h"
#include "tenon/targets/target.h"

namespace tenon {

/// A place in a CodeList: 2n is the start of operation n, and 2n + 1 its last byte. An outer frame
/// is looked up at the last byte of its call, when the callee has clobbered some registers.
using CodePoint = uint32_t;

struct CodeRange {
  CodePoint begin;
  CodePoint end;
};

struct FunctionDescription {
  struct Scope : SourceScope {
    Vector<CodeRange> ranges;
  };
  /// Each expression is a slice of `expressions`.
  struct Whereabouts {
    CodeRange range;
    Slice expression;
  };
  struct Variable : SourceVariable {
    Slice whereabouts;
  };
  /// What a debugger can still find out, once the callee runs, of what a register held for it.
  struct Argument {
    Slice reg;
    Slice value;
  };
  struct Call {
    CodePoint returnAddress;
    SymbolId callee;  ///< None if it is indirect.
    bool isTail;
    Slice arguments;
  };

  SymbolId symbol;
  Location location;
  CodePoint end = 0;
  IdVector<SourceScopeId, Scope> scopes;  ///< Empty if it is not described.
  Vector<Variable> variables;             ///< By scope, then by entry.
  Vector<Whereabouts> whereabouts;
  Vector<Call> calls;
  Vector<Argument> arguments;
  ByteBuffer expressions;
  /// The words among those that stand for a symbol's address, and hold its number until then.
  Vector<uint32_t> addresses;

  /// Of a nested function, if that lies in one place: where its static link is, and to whose record
  /// it points.
  Slice staticLink;
  SymbolId parent;
  int64_t recordOffset = 0;  ///< Of its own, from the CFA.
};

/// For finished code. It also marks the places in `code` that the result names.
FunctionDescription describeFunction(CodeList& code, Function& function, const Points& points,
                                     VariableFlow& flow, const Frame& frame, const Target& target);

}  // namespace tenon
