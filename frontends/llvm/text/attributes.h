// The syntax of attributes and calling conventions.
#pragma once

#include <unordered_map>

#include "tenon/frontends/llvm/text/types.h"
#include "tenon/frontends/llvm/translate/attributes.h"

namespace tenon::ll {

ValueAttributes readListedAttributes(Scanner& in, TypeReader& types);
/// Reads the attributes of a parameter, an argument or a result. Most have `noundef`, or none.
[[gnu::always_inline]] inline ValueAttributes readValueAttributes(Scanner& in, TypeReader& types) {
  in.acceptVerbatim("noundef ");
  return isLowerCase(in.peek()) ? readListedAttributes(in, types) : ValueAttributes();
}

/// Reads a calling convention if there is one.
ConventionName readConvention(Scanner& in);

/// Reads the attributes of functions and calls.
class AttributeReader : AttributeRules {
 public:
  /// For a file.
  using AttributeRules::AttributeRules;
  /// For one function, which sees the finished groups of its `file`.
  explicit AttributeReader(const AttributeReader* file)
      : AttributeRules(file->system_), file_(file) {}

  /// Reads `#0 = { ... }`.
  void readGroup(Scanner& in);
  /// Adds the attribute or the `#0` here to `attributes`. False if there is neither.
  bool read(Scanner& in, FunctionAttributes& attributes);

 private:
  const AttributeReader* file_ = this;
  std::unordered_map<uint64_t, FunctionAttributes> groups_;
};

}  // namespace tenon::ll
