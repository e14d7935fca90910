// What the pipeline asks of a target.
//
// Selection turns IR into machine instructions. After allocation and layout, expand() turns each
// into rows of the target's instruction table, which encode() and print() both read.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "tenon/frames/frame.h"
#include "tenon/ir/lower/capabilities.h"
#include "tenon/ir/machine/code_list.h"
#include "tenon/targets/shape.h"

namespace tenon {

class AssemblyText;
class Counters;
class ElfFile;
class Encoding;
struct ElfSection;
struct ElfSymbol;
struct FunctionCode;
struct PlacedFunction;
struct Relocator;
struct SelectionInput;

/// The target's names, and its tools on Debian.
struct Platform {
  std::string_view name;
  /// Other names for it; also the first parts of its triples.
  std::vector<std::string_view> aliases;
  std::string_view gnuTriple;    ///< Prefixes the cross tools.
  std::string_view clangTriple;  ///< With `clangFlags`, makes clang match the Debian port.
  std::vector<std::string_view> clangFlags;
  std::string_view debianArchitecture;
  std::string_view qemu;
};

/// What ELF objects and GNU assembly look like on the target.
struct ObjectFormat {
  uint16_t machine;
  uint32_t flags = 0;
  /// If not, sections are REL, and the encoder leaves each addend in its instruction.
  bool hasExplicitAddends = true;
  /// Relocation types for data; 0 where there is none.
  uint32_t absolute32, absolute64, relative32, relative64;
  /// Where there is no `relative64`: one adds an address to a field, and the other subtracts one.
  uint32_t add64 = 0, subtract64 = 0;
  /// For a word of debug information with a thread-local variable's offset, and how GNU as spells
  /// that. Without one, a debugger goes by the symbol table.
  uint32_t threadOffset = 0;
  std::string_view threadOffsetOperator;
  /// As far as the longest form of a branch is sure to reach.
  uint32_t longestFunction = INT32_MAX;
  unsigned functionAlignment;
  unsigned loopAlignment;     ///< For the tops of hot loops; 0 for none.
  unsigned instructionBytes;  ///< The unit of code addresses in DWARF.
  uint16_t returnAddressColumn;
  std::string_view commentPrefix;
  std::string_view assemblyPreamble;
  /// If not, programs unwind by other tables, and call frames go in .debug_frame for debuggers.
  bool hasEhFrame = true;
  /// Marks where instructions start. A linker works around a processor's errata only in those.
  std::string_view codeMappingSymbol;
  /// Follows a function with inline assembly, for the constants that this leaves to the assembler.
  std::string_view poolDirective;
  /// Undoes what top-level assembly may have changed of the syntax or the instruction set.
  std::string_view modeDirectives;
  /// GNU as refers to these by itself, which would make every program link an unwinder.
  std::string_view impliedSymbols;
  /// The GNU property that says which Demands for hardening the code meets, and the bit for each.
  struct Protections {
    uint32_t property = 0;
    uint32_t branchTargets = 0, shadowStack = 0, signing = 0;
  } protections;
  bool hasLargeSections = false;  ///< The linker puts .ldata and its like after all others.
};

class Target : public Capabilities {
 public:
  /// Null if the target has no such convention.
  const Convention* convention(ConventionName name) const {
    const auto& offered = conventions_[static_cast<size_t>(name)];
    return offered ? &*offered : nullptr;
  }
  unsigned pointerBits() const { return 8 * registers.wordBytes; }

  virtual MachineFunction select(const SelectionInput& input) const = 0;
  virtual std::unique_ptr<Frame> makeFrame(const MachineFunction& function,
                                           const Convention& convention) const = 0;

  /// The name of a row of the instruction table, for dumps.
  std::string_view nameOf(MachineOpcode opcode) const {
    return opcodeNames[opcode - generic::kFirstTargetOpcode];
  }
  /// By opcode.
  std::span<const Shape> shapes() const { return opcodeShapes; }
  /// Those by which a function with these features is selected, where they change a row's form.
  virtual std::span<const Shape> shapesFor(Features /*features*/) const { return opcodeShapes; }
  virtual Features featuresNeededBy(const Operation& operation) const {
    return opcodeShapes[operation.opcode].needs;
  }
  /// Every function has these, beside its own.
  Features features() const { return features_; }
  /// Makes a kBranch go to its label in the opposite case. By default its modifier is a condition,
  /// and neighbours are each other's negation.
  virtual void invertBranch(Operation& branch) const { branch.modifier ^= 1; }
  /// Adds `operation` to `out` as table rows: expands generic and pseudo-instructions, and memory
  /// operands whose offsets are out of range.
  virtual void expand(const Operation& operation, CodeList& out) const = 0;
  /// Peephole improvements to the finished list.
  virtual void improve(CodeList& /*code*/) const {}

  /// Whether `operation`, in the form that it has, reaches a label `distance` bytes from its start.
  virtual bool reaches(const Operation& /*operation*/, int64_t /*distance*/) const { return true; }
  /// Gives it its next longer form. The last has the trait kFar, and must reach anywhere.
  virtual void lengthen(Operation& operation) const { operation.traits |= machine_trait::kFar; }
  virtual void encode(const Operation& operation, Encoding& out) const = 0;
  /// Writes `bytes` bytes of instructions that do nothing, as GNU as would.
  virtual void encodePadding(unsigned bytes, Encoding& out) const = 0;
  /// Writes the instruction alone: no indentation, comment or line end.
  virtual void print(const Operation& operation, AssemblyText& out) const = 0;
  /// For dumps. Empty if the row of `operation` has none.
  virtual std::string_view conditionNameOf(const Operation& /*operation*/) const { return {}; }

  /// Adds the sections and symbols that only this target's objects have.
  virtual void finishObject(ElfFile& /*file*/) const {}
  /// Without .eh_frame: says how to unwind `function`. If that has a `personality`, gives the
  /// section at whose end its exception table belongs.
  virtual Id<ElfSection> startUnwindEntry(ElfFile& /*file*/, const PlacedFunction& /*function*/,
                                          Id<ElfSymbol> /*personality*/) const {
    return {};
  }
  /// The directives around a function's instructions that make GNU as add the same.
  virtual void printFunctionStart(const FunctionCode& /*code*/, AssemblyText& /*out*/) const {}
  virtual void printFunctionEnd(AssemblyText& /*out*/) const {}
  /// What follows a Literal's symbol in assembly, to ask for its relocation.
  virtual std::string_view operatorOf(uint32_t /*relocation*/) const { return {}; }

  /// What `stats` needs to count this target's code; null if it cannot.
  const Counters* counters() const { return counting.get(); }

  /// What loading into a process needs; null if this target's code cannot be loaded.
  virtual const Relocator* relocator() const { return nullptr; }

  Platform platform;
  ObjectFormat format;
  RegisterFile registers;
  /// The one whose convention the linker's own sequences have, where this one's is imagined.
  const Target* physical = this;
  /// Stands for inline assembly in finished code. Nothing moves across it, and it has no encoding.
  MachineOpcode assemblyRow = 0;
  /// Sets its register to whether the flags meet the condition in its modifier, if there are flags.
  MachineOpcode conditionRow = 0;
  /// Where an indirect call and an indirect jump may arrive, if the processor checks that.
  MachineOpcode callTargetRow = 0, jumpTargetRow = 0;

  void offer(ConventionName name, Convention convention) {
    conventions_[static_cast<size_t>(name)] = std::move(convention);
  }
  /// Another of the same name, features and registers, which its owner may change.
  std::unique_ptr<Target> variant() const;

 protected:
  std::vector<std::string_view> opcodeNames;
  std::span<const Shape> opcodeShapes;
  std::shared_ptr<const Counters> counting;

 private:
  friend std::unique_ptr<Target> makeTarget(std::string_view name,
                                            std::span<const std::string_view> features);
  friend std::unique_ptr<Target> restrictTarget(const Target& target, const Demands& demands);

  Features features_ = 0;
  std::array<std::optional<Convention>, static_cast<size_t>(ConventionName::Closure) + 1>
      conventions_;
};

/// A target of its own, for a processor that has these of its System::features. Throws an Error
/// for a name or a feature that it does not know.
std::unique_ptr<Target> makeTarget(std::string_view name,
                                   std::span<const std::string_view> features);

/// `target`, less the registers and the accesses that `demands` take away. Throws an Error for a
/// register that it cannot do without.
std::unique_ptr<Target> restrictTarget(const Target& target, const Demands& demands);

/// What the unwinder of `target` gives to a landing pad in `module`.
Landing landingOn(const Target& target, const Module& module);

/// Each with no optional feature, in the order in which `tenon targets` lists them.
std::span<const Target* const> allTargets();
/// By name, alias or triple; null if there is none.
const Target* findTarget(std::string_view name);

}  // namespace tenon
