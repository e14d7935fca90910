// Reads and writes the IR's own text form, `.tn`. docs/ir.md describes it.
#pragma once

#include <string>

#include "tenon/ir/function.h"
#include "tenon/ir/support/source_text.h"

namespace tenon {

/// Adds the file's contents to `module`, linking them with what is there already.
void readTenon(const SourceText& source, Module& module);

/// Everything but the function bodies: types, declarations, data, aliases and initialisers.
std::string printDeclarations(const Module& module);
std::string printFunction(const Function& function);
/// The same without the closing brace, so that the functions inside it can follow.
std::string printOpenFunction(const Function& function);
/// printDeclarations(), then each function. Reading the result and printing again gives it back.
std::string printModule(Module& module);

/// An instruction as printFunction() writes it; with no value, the label of a block.
struct ListedInstruction {
  BlockId block;
  Value value;
  std::string text;
};
std::vector<ListedInstruction> listFunction(const Function& function);

std::string printType(Type type);
/// For messages: the instruction and its block, under the names that printFunction() gives them.
std::string describeInstruction(const Function& function, Value instruction);

}  // namespace tenon
