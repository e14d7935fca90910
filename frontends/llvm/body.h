// Reads one function body.
//
// Blocks get their ids in the order of the text, so an edge first holds the number of a label and
// is pointed at its block when the body ends. The inputs of phis are also read then: by that time
// they are all defined, which leaves few other uses that need a placeholder.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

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
  bool isBlockOpen() const { return openLabel_ != kNoLabel; }
  uint32_t addLabel();
  void startBlock(LocalName name, const char* at);
  uint32_t readLabelName();
  Edge readEdge();
  void closeBlock();
  void readBranch();
  void weighByExpectation(Value condition, std::span<Edge, 2> edges) const;
  void readSwitch();
  void readDistinctEdges();
  void readIndirectBranch();
  void readCallBranch();
  void readReturn();
  Operand readPhi();
  void resolveEdges();
  void readPhiInputs();
  void readInputsOf(const PendingPhi& pending, Predecessors& predecessors);
  void bindLabels();
  bool needsFramePointer() const;
  bool needsStackProtector() const;

  // memory.cpp
  Operand readAlloca();
  Ordering readOrdering();
  Access readAccess(uint8_t flags, LlType type, Ordering ordering);
  Operand load(LlType type, Value address, Access access);
  void store(Operand operand, Value address, Access access);
  Operand readLoad();
  void readStore();
  Operand readAtomicUpdate();
  template <class MakeValue>
  Value updateInLoop(Value address, Type type, Access access, MakeValue update);
  Operand readCompareExchange();
  void readFence();
  Operand readVaArg();

  // calls.cpp
  void addParameters(std::vector<Parameter>& list, LlType type, const ValueAttributes& attributes);
  void addCarriers(Operand operand);
  Operand fromCarriers(LlType type, std::span<const Value>& carriers);
  Operand readCall(uint8_t flags);
  void readArguments();
  FunctionAttributes readCallAttributes();
  uint32_t checkArguments(LlType callee, const char* at) const;
  Operand readIntrinsicCall(const IntrinsicUse& use, LlType result, const char* at);
  /// These two give nothing if the types are wrong.
  std::optional<Operand> reduce(IntrinsicCall call, LlType result);
  std::optional<Operand> expandLanes(IntrinsicCall call, LlType result);
  Operand readInlineAssembly(LlType result);

  static constexpr uint32_t kNoLabel = UINT32_MAX;

  const Body& body_;
  FunctionAttributes attributes_;
  LlType resultType_;
  std::vector<LabelledBlock> labels_;
  uint32_t openLabel_ = kNoLabel;
  std::vector<PendingPhi> phis_;
  Expectation expectation_;
  bool hasArrays_ = false;
  bool hasBuffers_ = false;

  // Buffers for the instruction being read.
  std::vector<Edge> edges_;
  std::vector<uint64_t> cases_;
  std::vector<Argument> arguments_;
  std::vector<Value> values_;
  std::vector<BlockId> blocks_;
  std::vector<Parameter> parameters_;
  std::vector<Parameter> results_;
};

}  // namespace tenon::ll
