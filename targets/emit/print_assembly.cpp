// Prints one function for GNU as. The text assembles to the bytes that assemble() gives, and says
// in a comment why each instruction that manages the frame is there.
#include <algorithm>

#include "tenon/ir/assembly_dialect.h"
#include "tenon/ir/system.h"
#include "tenon/targets/emit/assembler.h"
#include "tenon/targets/emit/directives.h"
#include "tenon/targets/emit/exception_table.h"
#include "tenon/targets/emit/inline_assembly.h"
#include "tenon/targets/emit/line_tracker.h"

namespace tenon {
namespace {

constexpr size_t kTabWidth = 8;
constexpr size_t kCommentColumn = 48;

class FunctionPrinter {
 public:
  FunctionPrinter(const CodeList& code, const Target& target, uint32_t number)
      : code_(code),
        source_(*code.function->source),
        module_(*source_.module),
        target_(target),
        number_(number),
        companion_(number < module_.functions.size() ? module_.functions[number].companion
                                                     : SymbolId()),
        out_(module_, number, text_),
        lines_(source_) {}

  std::string run(const FunctionCode& assembled) {
    printHeading(assembled.alignment);
    target_.printFunctionStart(assembled, out_);
    if (personality_) printPersonality();
    if (lines_.start()) printLocation();
    for (uint32_t i = 0; i <= code_.operations.size(); ++i) {
      if (i < code_.isDescribed.size() && code_.isDescribed[i])
        out_.format("{}:\n", nameOfPlace(number_, i));
      if (i < code_.operations.size()) print(code_.operations[i]);
    }
    out_.write("\t.cfi_endproc\n");
    if (personality_ && !target_.format.hasEhFrame) {
      printAbout(".personality", personality_, out_);
      out_.write("\n\t.handlerdata\n");
      printExceptionTable(code_.exceptions, entryLabel(), out_);
      printAlignment(target_.registers.wordBytes, out_);
    }
    target_.printFunctionEnd(out_);
    if (!code_.function->assemblies.empty() && !target_.format.poolDirective.empty())
      out_.format("\t{}\n", target_.format.poolDirective);
    printAbout(".size", source_.symbol, out_);
    out_.write(", .-");
    out_.name(source_.symbol);
    out_.write("\n");
    printNamedLabels();
    printImports();
    printLiterals();
    printTables();
    if (!code_.stackMaps.empty()) printStackMaps();
    if (personality_) printExceptionData();
    return std::move(text_);
  }

 private:
  const Symbol& symbol() const { return module_.symbols[source_.symbol]; }

  /// So that the entry is still aligned after `bytes` bytes of data.
  void padBefore(size_t bytes, uint32_t alignment) {
    if (alignment > bytes) out_.format("\t.zero\t{}\n", alignment - bytes);
  }

  void printCompanion(uint32_t alignment) {
    padBefore(sizeof(int32_t), alignment);
    out_.write("\t.long\t");
    out_.name(companion_);
    out_.write("-.-4\n");
  }

  void printHeading(uint32_t alignment) {
    out_.write("\n");
    if (const System* system = target_.dialect.system; source_.features != 0)
      out_.write(system->assembly->directivesFor(asList(system->features, source_.features)));
    out_.write(source_.assemblerDirectives);
    printSection(codeSection(symbol(), source_.isCold), out_);
    printExport(module_, source_.symbol, out_);
    printAbout(".type", source_.symbol, out_);
    out_.write(", %function\n");
    printAlignment(alignment, out_);
    if (companion_) printCompanion(alignment);
    if (symbol().prefix != 0) {
      padBefore(sizeof symbol().prefix, alignment);
      out_.format("\t.quad\t{:#x}\n", symbol().prefix);
    }
    printLabel(source_.symbol, out_);
    out_.write("\t.cfi_startproc\n");
    if (source_.signing().usesSecondKey) out_.write("\t.cfi_b_key_frame\n");
  }

  // Two labels that the code itself does not have.
  LabelId entryLabel() const { return LabelId(code_.labelCount); }
  LabelId exceptionTableLabel() const { return LabelId(code_.labelCount + 1); }

  void printPersonality() {
    printLabel(entryLabel(), out_);
    if (!target_.format.hasEhFrame) return;
    out_.format("\t.cfi_personality {:#x}, ", kDistanceToCellEncoding);
    printCellName(personality_, out_);
    out_.format("\n\t.cfi_lsda {:#x}, {}\n", kDistanceEncoding, out_.nameOf(exceptionTableLabel()));
  }

  void printExceptionData() {
    if (target_.format.hasEhFrame) {
      printSection(exceptionTableSection(symbol()), out_);
      printLabel(exceptionTableLabel(), out_);
      printExceptionTable(code_.exceptions, entryLabel(), out_);
      printCell(module_, personality_, out_);
    } else {
      printImport(module_, personality_, out_);
    }
    for (const SymbolId type : code_.exceptions.types) {
      if (type) printCell(module_, type, out_);
    }
  }

  void print(const Operation& operation) {
    if (operation.opcode == generic::kLabel) {
      printAlignment(operation.immediate, out_);
      printLabel(operation.symbolic, out_);
      isBound_[operation.symbolic.label()] = true;
    } else if (operation.opcode == generic::kUnwind) {
      printUnwind(UnwindRule::of(operation));
    } else {
      if (lines_.advance(operation)) printLocation();
      if (operation.symbolic.isAssembly()) return printStatement(operation.symbolic.assembly());
      out_.write("\t");
      target_.print(operation, out_);
      if (operation.cause != Cause::Program && operation.cause != Cause::Local &&
          operation.cause != Cause::Move) {
        printComment(nameOf(operation.cause));
      }
      out_.write("\n");
    }
  }

  void printStatement(AssemblyId id) {
    const MachineAssembly& assembly = code_.function->assemblies[id];
    for (const Operation& operation : assembly.before) print(operation);
    printAssemblyStart(assembly.source->origin, target_, out_);
    printAssemblyText(id, *code_.function, out_);
    printAssemblyEnd(target_, out_);
    for (const Operation& operation : assembly.after) print(operation);
  }

  void printUnwind(const UnwindRule& rule) {
    const unsigned column = rule.reg ? target_.registers.dwarfNumbers[rule.reg.index] : 0;
    switch (rule.kind) {
      case UnwindRule::Kind::Cfa:
        return out_.format("\t.cfi_def_cfa {}, {}\n", column, rule.offset);
      case UnwindRule::Kind::Saved:
        return out_.format("\t.cfi_offset {}, {}\n", column, rule.offset);
      case UnwindRule::Kind::Restored: return out_.format("\t.cfi_restore {}\n", column);
      case UnwindRule::Kind::Signing: return out_.write("\t.cfi_negate_ra_state\n");
    }
  }

  void printLocation() {
    const Location location = lines_.current();
    out_.format("\t.loc {} {} {}", location.file.index + 1, location.line,
                uint32_t{location.column});
    // The assembler keeps this setting from one function to the next.
    if (std::exchange(wasDisplaced_, location.isDisplaced) != location.isDisplaced)
      out_.format(" is_stmt {:d}", !location.isDisplaced);
    out_.write("\n");
  }

  void printComment(std::string_view comment) {
    size_t column = 0;
    for (const char c : std::string_view(text_).substr(text_.rfind('\n') + 1)) {
      column = c == '\t' ? alignUp(column + 1, kTabWidth) : column + 1;
    }
    text_.append(kCommentColumn - std::min(column, kCommentColumn - 1), ' ');
    out_.format("{} {}", target_.format.commentPrefix, comment);
  }

  /// A name whose block is gone means the start of the function.
  void printNamedLabels() {
    for (const Label& named : code_.function->labels) {
      const LabelId label(named.block.index);
      const bool isBound = label.index < isBound_.size() && isBound_[label];
      printExport(module_, named.symbol, out_);
      printAbout(".set", named.symbol, out_);
      out_.write(", ");
      out_.name(isBound ? Symbolic(label) : Symbolic(source_.symbol));
      out_.write("\n");
    }
  }

  /// Declared beside their uses, since an unused declaration can make the linker fail.
  void printImports() {
    std::vector<SymbolId> used;
    const auto note = [&](Symbolic symbolic) {
      if (symbolic.is(Symbolic::Kind::Symbol)) used.push_back(symbolic.symbol());
    };
    for (const Operation& operation : code_.operations) note(operation.symbolic);
    for (const MachineAssembly& assembly : code_.function->assemblies) {
      for (const MachineAssembly::Binding& binding : assembly.bindings) note(binding.symbolic);
    }
    std::sort(used.begin(), used.end());
    used.erase(std::unique(used.begin(), used.end()), used.end());
    for (const SymbolId each : used) printImport(module_, each, out_);
  }

  void printLiterals() {
    for (const LiteralId id : code_.function->literals.ids()) {
      const Literal& literal = code_.function->literals[id];
      printSection(literal.symbol ? linkedLiteralSection(symbol()) : literalSection(literal.bytes),
                   out_);
      printAlignment(literal.bytes, out_);
      printLabel(id, out_);
      if (literal.symbol) {
        printImport(module_, literal.symbol, out_);
        printAbout(".long", literal.symbol, out_);
        out_.format("{}\n", target_.operatorOf(literal.relocation));
      } else if (literal.bytes == 4) {
        out_.format("\t.long\t{:#x}\n", static_cast<uint32_t>(literal.words[0]));
      }
      for (unsigned i = 0; i < literal.bytes / 8; ++i)
        out_.format("\t.quad\t{:#x}\n", literal.words[i]);
    }
  }

  void printTables() {
    for (const TableId table : code_.tables.ids()) {
      if (code_.tables[table].empty()) continue;
      printSection(jumpTableSection(symbol()), out_);
      printAlignment(4, out_);
      printLabel(table, out_);
      for (const LabelId label : code_.tables[table]) {
        out_.write("\t.long\t");
        out_.name(label);
        out_.write("-");
        out_.name(table);
        out_.write("\n");
      }
    }
  }

  void printStackMaps() {
    printSection(stackMapSection(symbol()), out_);
    printAlignment(4, out_);
    for (const StackMap& map : code_.stackMaps) {
      out_.write("\t.long\t");
      out_.name(map.returnAddress);
      out_.write("-.");
      for (const int32_t word : map.words) out_.format(", {}", word);
      out_.write("\n");
    }
  }

  const CodeList& code_;
  const Function& source_;
  const Module& module_;
  const Target& target_;
  const uint32_t number_;
  const SymbolId companion_;
  const SymbolId personality_ = code_.exceptions.personality;
  std::string text_;
  AssemblyText out_;
  LineTracker lines_;
  std::optional<bool> wasDisplaced_;
  IdVector<LabelId, Flag> isBound_ = IdVector<LabelId, Flag>(code_.labelCount);
};

}  // namespace

std::string printAssembly(CodeList& code, const Target& target, uint32_t number) {
  // Assembling settles which branches are far.
  const FunctionCode assembled = assemble(code, target);
  return FunctionPrinter(code, target, number).run(assembled);
}

}  // namespace tenon
