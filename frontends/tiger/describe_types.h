// Describes Tiger's types to debuggers, each as a pointer to what heap.tn lays out.
#pragma once

#include <unordered_map>

#include "tenon/frontends/tiger/tree.h"

namespace tenon::tiger {

class TypeDescriber {
 public:
  explicit TypeDescriber(Module& module) : module_(module), all_(module.descriptions) {}

  /// None for no value, or if the module keeps no locations.
  DebugId describe(const TigerType& type);

 private:
  DebugId nameOf(const TigerType& type);
  void addMembers(const TigerType& type, DebugId object);

  Module& module_;
  Descriptions& all_;
  std::unordered_map<const TigerType*, DebugId> known_;
  Vector<std::pair<const TigerType*, DebugId>> unfinished_;
};

}  // namespace tenon::tiger
