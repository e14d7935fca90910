// A file's lists of attributes, and the numbers of calling conventions.
#pragma once

#include <unordered_map>

#include "tenon/frontends/llvm/bitcode/types.h"
#include "tenon/frontends/llvm/translate/attributes.h"

namespace tenon::ll::bc {

/// Those of one function, call or variable.
struct AttributeList {
  ValueAttributes ofParameter(size_t index) const {
    return index < ofParameters.size() ? ofParameters[index] : ValueAttributes();
  }

  FunctionAttributes ofFunction;
  ValueAttributes ofResult;
  Vector<ValueAttributes> ofParameters;  ///< Later ones have none.
  bool changesPassing = false;
  std::string refusal;  ///< For a result or a parameter. It matters only at a call or a definition.
};

class AttributeLists : AttributeRules {
 public:
  explicit AttributeLists(const System* system) : AttributeRules(system), lists_(1) {}

  void readGroups(Block block, const Place& in, const TypeList& types);
  void readLists(Block block, const Place& in);
  /// Number 0 is empty.
  std::span<const AttributeList> all() const { return lists_; }

 private:
  /// Those of a function, of its result or of one parameter.
  struct Group {
    uint64_t place;
    FunctionAttributes ofFunction;
    ValueAttributes ofValue;
    std::string refusal;
  };
  void readAttribute(Operands<uint64_t>& record, Group& group, const Place& in,
                     const TypeList& types);

  std::unordered_map<uint64_t, Group> groups_;
  std::vector<AttributeList> lists_;
};

/// Of integers with so many `bits`.
void skipRange(Operands<uint64_t>& record, uint64_t bits);
ConventionName conventionNumbered(const Place& in, uint64_t number);

}  // namespace tenon::ll::bc
