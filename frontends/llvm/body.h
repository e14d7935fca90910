// Reads one function body.
//
// Blocks get their ids in the order of the text, so an edge first holds the key of a name and
// is pointed at its block when the body ends. The inputs of phis are also read then: by that time
// they are all defined, which leaves few other uses that need a placeholder.
#pragma once

#include <optional>
#include <string_view>

#include "tenon/frontends/llvm/lanes.h"
#include "tenon/frontends/llvm/values.h"

namespace tenon::ll {

class BodyReader : ValueReader {
 public:
  BodyReader(const File& file, const Body& body, Function& function);
  void run();

 private:
  /// One of LLVM's blocks, which may become several.
  struct LabelledBlock {
    BlockId first;
    BlockId last;
  };
  struct LabelUse {
    uint32_t key;
    const char* at;
  };
  struct PendingPhi {
    Operand phi;
    const char* inputs;
  };
  /// What indexes the lists of predecessors that phis are checked against.
  struct Predecessors;
  /// A condition that `llvm.expect` has made a promise about.
  struct Expectation {
    Value condition;
    bool holds = false;
  };
  struct Argument {
    Operand operand;
    ValueAttributes attributes;
    std::string_view text;  ///< Of a metadata string.
  };

  // body.cpp: blocks and control flow.
  void readPrototype();
  [[gnu::always_inline]] inline void readStatement();
  [[gnu::always_inline]] inline Operand readInstruction(Operation operation, const char* start);
  void readEndOfInstruction();
  void startBlock(LocalName name, const char* at);
  LocalName readLabelName();
  const LabelledBlock& blockNamed(LocalName name, const char* at);
  const LabelledBlock& readDefinedLabel();
  Edge readEdge();
  void closeBlock();
  void readBranch();
  void weighByExpectation(Value condition, std::span<Edge, 2> edges) const;
  void readSwitch();
  void readDistinctEdges();
  void readIndirectBranch();
  void readCallBranch();
  void readReturn();
  void resolveEdges();
  void bindLabels();
  bool needsFramePointer() const;
  bool needsStackProtector() const;

  // phis.cpp
  Operand readPhi();
  void readPhiInputs();
  void readInputsOf(const PendingPhi& pending, Predecessors& predecessors);

  // memory.cpp
  Operand readAlloca();
  Ordering readOrdering();
  Ordering readOrderingExcept(Ordering meaningless);
  Access readAccess(uint8_t flags, LlType type, Ordering ordering);
  Operand load(LlType type, Operand place, Access access);
  void store(Operand operand, Operand place, Access access);
  Operand readLoad();
  void readStore();
  Operand readAtomicUpdate();
  template <class MakeValue>
  Value updateInLoop(Value address, Type type, Access access, MakeValue update);
  Operand readCompareExchange();
  void readFence();
  Operand readVaArg();

  // signatures.cpp
  bool travelsAsItself(LlType type) const;
  void addParameters(Vector<Parameter>& list, LlType type, const ValueAttributes& attributes,
                     Position position);
  /// Fills results_.
  Position addResults(LlType type, const ValueAttributes& attributes);
  void spaceResults(LlType type, Position position);
  void addCarriers(Operand operand, Position position);
  Operand fromCarriers(LlType type, Position position, std::span<const Value>& carriers);

  // calls.cpp
  Operand readCall(uint8_t flags);
  void readArguments();
  FunctionAttributes readCallAttributes(FunctionAttributes ofCallee, const char* at);
  void takeDeclaredAttributes(const char* prototype, ValueAttributes& ofResult);
  void refuseWideVectors(LlType result, const char* at) const;
  uint32_t checkArguments(LlType callee, const char* at) const;
  Operand readIntrinsicCall(const IntrinsicUse& use, LlType result, const char* at);
  /// These two give nothing if the types are wrong.
  std::optional<Operand> reduce(IntrinsicCall call, LlType result);
  std::optional<Operand> expandLanes(IntrinsicCall call, LlType result);
  Operand accessRegister(LlType result, const char* at);

  // inline_assembly.cpp
  Operand readInlineAssembly(LlType result);
  /// None unless the register has a known role.
  Value readRegister(std::string_view name);

  const Body& body_;
  FunctionAttributes attributes_;
  AttributeReader attributeReader_{&file_.attributes};
  LlType resultType_;
  Position resultPosition_ = Position::Result;
  Vector<LabelledBlock> labels_;
  bool isBlockOpen_ = false;  ///< The last of them.
  Vector<LabelUse> labelUses_;
  Vector<PendingPhi> phis_;
  Expectation expectation_;
  bool hasArrays_ = false;
  bool hasBuffers_ = false;

  // Buffers for the instruction being read.
  Vector<Edge> edges_;
  Vector<uint64_t> cases_;
  Vector<Argument> arguments_;
  Vector<Value> values_;
  Vector<BlockId> blocks_;
  Vector<Parameter> parameters_;
  Vector<Parameter> results_;
};

}  // namespace tenon::ll
