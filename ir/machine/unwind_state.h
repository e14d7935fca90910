// What a function's unwind rules add up to at one point of its code.
#pragma once

#include <array>
#include <span>

#include "tenon/ir/machine/code_list.h"

namespace tenon {

struct UnwindState {
  UnwindRule cfa;
  RegisterSet saved;
  std::array<int32_t, kRegisterCount> offsets{};
  bool isSigned = false;  ///< The return address.

  void follow(std::span<const Operation> operations) {
    for (const Operation& operation : operations) {
      if (operation.opcode != generic::kUnwind) continue;
      const UnwindRule rule = UnwindRule::of(operation);
      if (rule.kind == UnwindRule::Kind::Cfa) cfa = rule;
      if (rule.kind == UnwindRule::Kind::Restored) saved.remove(rule.reg);
      isSigned ^= rule.kind == UnwindRule::Kind::Signing;
      if (rule.kind != UnwindRule::Kind::Saved) continue;
      saved.add(rule.reg);
      offsets[rule.reg.index] = rule.offset;
    }
  }

  /// A register has one save slot, so its offset cannot differ.
  void changeTo(const UnwindState& wanted, CodeList& out) {
    if (cfa.reg != wanted.cfa.reg || cfa.offset != wanted.cfa.offset) out.unwind(wanted.cfa);
    for (const Register reg : saved - wanted.saved) out.unwind({UnwindRule::Kind::Restored, reg});
    for (const Register reg : wanted.saved - saved) {
      out.unwind({UnwindRule::Kind::Saved, reg, wanted.offsets[reg.index]});
    }
    if (isSigned != wanted.isSigned) out.unwind({UnwindRule::Kind::Signing});
    isSigned = wanted.isSigned;
    cfa = wanted.cfa;
    saved = wanted.saved;
  }
};

}  // namespace tenon
