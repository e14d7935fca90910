// Reads one function body, and hands each instruction to the translator.
#pragma once

#include "tenon/frontends/llvm/text/values.h"
#include "tenon/frontends/llvm/translate/phis.h"

namespace tenon::ll {

class BodyReader : ValueReader {
 public:
  BodyReader(const File& file, const Body& body, Function& function)
      : ValueReader(file, function, &body), body_(body) {}
  void run();

 private:
  // body.cpp: statements, terminators and phis.
  /// The name of a value or block that is given none.
  LocalName nextUnnamed() const { return {nextNumber_, true}; }
  LocalName claim(LocalName name) {
    if (name.isNumber) nextNumber_ = name.index + 1;
    return name;
  }
  void readPrototype();
  [[gnu::always_inline]] inline void readStatement();
  [[gnu::always_inline]] inline Operand readInstruction(Operation operation, const char* start);
  LocalName readLabelName();
  Edge readEdge();
  std::span<const Edge> readEdges();
  void readBranch();
  void readSwitch();
  Operand readPhi();
  void readPhiInputs(Operand phi, PhiInputs& inputs);

  // memory.cpp
  Operand readAlloca();
  Ordering readOrdering();
  Ordering readOrderingExcept(Ordering meaningless);
  Access readAccess(uint8_t flags, LlType type, Ordering ordering);
  Operand readLoadOrStore(bool stores);
  Operand readAtomicUpdate();
  Operand readCompareExchange();

  // calls.cpp
  Operand readCall(uint8_t flags);
  void readArguments(FunctionAttributes ofCallee);
  void takeDeclaredAttributes(const char* prototype);
  Operand readInlineAssembly();

  const Body& body_;
  AttributeReader attributeReader_{&file_.attributes};
  LlType resultType_;
  uint32_t nextNumber_ = 0;
  Vector<std::pair<Operand, const char*>> phis_;  ///< Each with the start of its inputs.
  Vector<Edge> edges_;
  CallSite site_{};
};

}  // namespace tenon::ll
