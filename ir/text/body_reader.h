// Reads function bodies, exactly as they are written: nothing is folded.
//
// A first look at a body finds its blocks and counts each variable's assignments. The second builds
// the instructions, and leaves the inputs of phis to a third. Then the verifier checks the result,
// and its complaint is reported at the statement that caused it.
#pragma once

#include "tenon/ir/text/variables.h"

namespace tenon::text {

class BodyReader {
 public:
  BodyReader(Parser& parser, const Captures& captures);

  /// The parser stands at the opening brace, and `function` has its signature.
  void read(Function& function, const FunctionText& text);
  /// What follows `at`: a line, with a file before it and a column after it if they are given.
  [[gnu::noinline]] Location parseLocation();
  /// Forgets the file that parseLocation() last saw.
  void resetSourceFile() { sourceFile_ = {}; }

 private:
  /// An operand that may still lack a type.
  struct Operand {
    const Token* token = nullptr;
    Value value;  ///< None for a literal whose type is not written.
    Literal literal;
  };
  struct Argument {
    Operand operand;
    Parameter written;  ///< Its type is void if none is written.
  };
  struct NamedBlock {
    BlockId block;
    SymbolId label;  ///< Made for `&name`.
  };
  struct Deferred {
    Value instruction;
    const Token* token;
  };

  // Blocks and statements: body_reader.cpp.
  static bool startsBlock(const Token& token);
  [[gnu::flatten]] void survey();
  void surveyAssignments();
  void addBlocks(std::span<const Token* const> names);
  void readParameters(const Prototype& prototype);
  /// Everything that it calls is inlined but the rarer phrases, which saves a sixth of the time.
  [[gnu::flatten]] void readStatement();
  bool storesAtOnce(const Token& keyword) const;
  void startBlock();
  [[gnu::noinline]] void readLabel();
  void readOuter();
  void readDestinations();
  Value readRightHandSide();
  [[gnu::noinline]] Value readLocal();
  [[gnu::noinline]] Value readChecked(const Token& keyword);
  bool startsInstruction(const Token& word) const;
  bool isTerminated() const;
  void noteOrigin(const Token& token);
  void check() const;

  // Operands: read_operands.cpp.
  BlockId parseBlock();
  Edge parseEdge();
  /// The address of a load or store leaves all offsets but the first for the instruction.
  [[gnu::noinline, gnu::flatten]] Operand parseOperand(bool isAccessed = false);
  Value parseNamedValue(bool isAccessed);
  [[gnu::noinline]] Value parseBlockAddress();
  [[gnu::noinline]] void checkNestedName(const Token& name, SymbolId symbol) const;
  int32_t parseDisplacement(bool takesOne, int32_t base = 0);
  Type typeOf(const Operand& operand) const;
  /// A literal gets the type `wanted`; if that is void, it must show its own.
  Value valueOf(const Operand& operand, Type wanted);
  Value parseValue(Type wanted) { return valueOf(parseOperand(), wanted); }

  // Instructions: read_instructions.cpp.
  Type destinationType(size_t index = 0) const;
  Value readInstruction(Opcode opcode, const Token& keyword);
  Value readOrdinary(Opcode opcode, const Token& keyword);
  void readModifiers(Instruction& instruction);
  void readOperands(Instruction& instruction, const Token& keyword);
  void readImmediate(Instruction& instruction);
  [[gnu::noinline]] void readPicks(Instruction& shuffle);
  [[gnu::noinline]] Value readPhi(const Token& keyword);
  void readPhiInputs(const Deferred& phi);
  [[gnu::noinline]] void readMultiway(Opcode opcode);
  [[gnu::noinline]] void readReturn();

  // Calls: read_calls.cpp.
  [[gnu::noinline]] Value readCall(const Token& keyword, bool isTailCall);
  void readArguments(Prototype& call);
  void applyPrototype(const Token& callee, const Prototype& declared, Prototype& call) const;
  void inferResults(Prototype& call, bool isTailCall) const;
  Value emitCall(Value callee, const Prototype& call, uint8_t flags, const Token& keyword);
  void emitTailReturn(Value call, const Token& keyword);
  void checkTailCall(const Deferred& call) const;

  // Exceptions: read_exceptions.cpp.
  SymbolId parseCaughtType();
  [[gnu::noinline]] void readPersonality();
  [[gnu::noinline]] Value readLandingPad();
  [[gnu::noinline]] void readThrow();
  [[gnu::noinline]] void readUnwinding();
  BlockId partLeadingTo(BlockId part, BlockId to) const;

  Parser& parser_;
  const Captures& captures_;
  Function* function_ = nullptr;
  std::optional<Builder> builder_;
  std::optional<Describer> describer_;
  DebugId contents_;  ///< Of the local that the statement makes.
  Variables variables_;
  Scope<NamedBlock> blocks_;
  bool hasEntryName_ = false;   ///< The text gives the entry block a name of its own.
  bool tracesOwnText_ = false;  ///< No `at` has been seen, so the locations are this file's.
  bool wantsThreadLocal_ = false;
  size_t statementCount_ = 0;
  FileId sourceFile_;
  IdVector<Value, const Token*> origins_;
  std::vector<Deferred> phis_;
  std::vector<Deferred> tailCalls_;
  IdVector<BlockId, BlockId> continuations_;  ///< Where a block's text goes on after a call.

  // Reused from statement to statement.
  std::vector<const Token*> destinations_;
  std::vector<Argument> arguments_;
  Prototype call_;
  std::vector<Value> values_;
  std::vector<BlockId> sources_;
  std::vector<Edge> edges_;
  std::vector<uint64_t> words_;
  IdVector<BlockId, uint32_t> edgeIndices_;
};

}  // namespace tenon::text
