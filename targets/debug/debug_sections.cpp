// A function that was inlined anywhere has an *abstract* entry with its names and types, which each
// copy refers to. Any other has those in the entry of its code.
#include "tenon/targets/debug/debug_sections.h"

#include <algorithm>
#include <map>

#include "tenon/targets/debug/entry_writer.h"

namespace tenon {
namespace {

class UnitWriter {
  using Name = dwarf::Attribute;
  using Form = dwarf::Form;
  using Tag = dwarf::Tag;
  using Fixup = DebugFixup::Kind;
  using FunctionId = Id<FunctionDescription>;
  /// Of entries inside one another. Only damaged input has more.
  static constexpr int kDeepestEntry = 2000;

 public:
  UnitWriter(const Module& module, const Target& target,
             std::span<const FunctionDescription> functions)
      : module_(module),
        all_(module.descriptions),
        format_(target.format),
        word_(target.registers.wordBytes),
        functions_(functions),
        out_(section(DebugSectionId::Info), section(DebugSectionId::Abbreviations).bytes),
        uses_(all_.size()),
        functionOf_(module.symbols.size()),
        nestedIn_(functions.size()) {}

  std::vector<DebugSection> run() {
    out_.newLabels(all_.size());
    firstSymbol_ = out_.newLabels(module_.symbols.size());
    const EntryWriter::Label standIn = out_.newLabels(1);
    survey();
    if (described_.empty() && all_.size() == 0) return {};
    size_t fixups = 0;
    for (const FunctionDescription& each : functions_)
      fixups += 2 * each.whereabouts.size() + each.variables.size();
    section(DebugSectionId::Locations).fixups.reserve(fixups);

    DebugSection& info = section(DebugSectionId::Info);
    const uint64_t start = info.bytes.beginLength();
    info.bytes.put<uint16_t>(4);
    putSectionOffset(info, DebugSectionId::Abbreviations, 0);
    info.bytes.putByte(word_);
    openUnit();
    for (const DebugId entry : all_.ids()) {
      if (!all_[entry].parent && !all_.isLocalVariable(entry)) writeEntry(entry, 0);
    }
    for (const FunctionId id : described_) {
      if (!out_.isWritten(labelOf(functions_[id.index].symbol))) writeFunction(id, 0);
    }
    declareCallees();
    out_.open(Tag::UnspecifiedType);
    out_.bind(standIn);
    out_.close();
    out_.close();
    out_.finish(standIn);
    info.bytes.endLength(start);
    return std::move(sections_);
  }

 private:
  struct Use {
    FunctionId function;  ///< Whose code has this entry's attributes.
    bool isAbstract = false;
    /// A variable of one source file, whose name another file has too. Each function of its own
    /// file then lists it, for a debugger to find the right one.
    bool isAmbiguous = false;
  };
  /// The function that is being written.
  struct Subject {
    FunctionId id;
    const FunctionDescription& code;
    IdVector<SourceScopeId, Vector<SourceScopeId>> inner;
  };

  DebugSection& section(DebugSectionId id) { return sections_[static_cast<size_t>(id)]; }
  EntryWriter::Label labelOf(SymbolId symbol) const { return firstSymbol_ + symbol.index; }
  static void putSectionOffset(DebugSection& to, DebugSectionId id, uint64_t offset) {
    to.putFixup(Fixup::Section, 4, static_cast<uint32_t>(id), offset);
  }

  void survey() {
    for (size_t i = 0; i < functions_.size(); ++i) {
      const FunctionDescription& function = functions_[i];
      if (function.scopes.empty()) continue;
      described_.push_back(functionOf_[function.symbol] = FunctionId(i));
      for (const FunctionDescription::Scope& scope : function.scopes) {
        if (!scope.entry || all_[scope.entry].tag != Tag::Subprogram || scope.ranges.empty())
          continue;
        Use& use = uses_[scope.entry];
        use.isAbstract |= scope.parent || use.function;
        use.function = FunctionId(i);
      }
    }
    for (const FunctionId id : described_) {
      const SymbolId parent = functions_[id.index].parent;
      const DebugId entry = functions_[id.index].scopes[kRootScope].entry;
      if (!parent || !functionOf_[parent] ||
          functions_[functionOf_[parent].index].recordOffset == 0)
        continue;
      nestedIn_[functionOf_[parent]].push_back(id);
      uses_[entry].isAbstract = true;
    }
    if (all_.unitCount > 1) findAmbiguousNames();
  }

  void findAmbiguousNames() {
    std::unordered_map<std::string_view, DebugId> firsts;
    for (const DebugId entry : all_.ids()) {
      if (all_[entry].tag != Tag::Variable || all_[entry].unit == 0 || all_[entry].parent ||
          all_.find(entry, Name::Specification) != nullptr)
        continue;
      const DebugId first = firsts.try_emplace(all_.nameOf(entry), entry).first->second;
      if (all_[first].unit == all_[entry].unit) continue;
      for (const DebugId each : {first, entry}) {
        if (all_.find(each, Name::External) == nullptr &&
            !std::exchange(uses_[each].isAmbiguous, true))
          ambiguous_.emplace(all_[each].unit, each);
      }
    }
  }

  void openUnit() {
    const Descriptions::Unit& unit = all_.unit;
    const FileId file =
        described_.empty() ? FileId(0) : functions_[described_.back().index].location.file;
    out_.open(Tag::CompileUnit);
    out_.put(Name::Producer, unit.producer.empty() ? "Tenon" : unit.producer + ", Tenon");
    out_.put(Name::Language, static_cast<uint64_t>(unit.language));
    out_.put(Name::Name, unit.name.empty() ? module_.listedPathOf(file) : unit.name);
    putSectionOffset(out_.start(Name::LineTable, Form::SectionOffset), DebugSectionId::Lines, 0);
    if (described_.empty()) return;
    out_.start(Name::LowPc, Form::Address).bytes.putSized(0, word_);
    DebugSection& ranges = startList(Name::Ranges, DebugSectionId::Ranges);
    for (const FunctionId id : described_) {
      ranges.putFixup(Fixup::Code, word_, id.index);
      ranges.putFixup(Fixup::Code, word_, id.index, functions_[id.index].end);
    }
    endList(ranges);
  }

  // Lists.

  DebugSection& startList(Name name, DebugSectionId id) {
    putSectionOffset(out_.start(name, Form::SectionOffset), id, section(id).bytes.size());
    return section(id);
  }
  void putBase(DebugSection& list, FunctionId id) const {
    list.bytes.putSized(UINT64_MAX, word_);
    list.putFixup(Fixup::Code, word_, id.index);
  }
  void putRange(DebugSection& list, FunctionId id, CodeRange range) const {
    list.putFixup(Fixup::Distance, word_, id.index, range.begin);
    list.putFixup(Fixup::Distance, word_, id.index, range.end);
  }
  void endList(DebugSection& list) const {
    list.bytes.padTo(list.bytes.size() + 2 * uint64_t{word_});
  }

  void putExpression(DebugSection& to, const FunctionDescription& code, Slice expression) const {
    std::string_view bytes = code.expressions.view().substr(0, expression.first + expression.count);
    uint32_t reached = expression.first;
    for (const auto* next = std::ranges::lower_bound(code.addresses, reached);
         next != code.addresses.end() && *next < bytes.size(); reached = *next++ + word_) {
      to.bytes.append(bytes.substr(reached, *next - reached));
      uint32_t symbol = 0;
      std::memcpy(&symbol, &bytes[*next], sizeof symbol);
      to.putFixup(Fixup::Symbol, word_, symbol);
    }
    to.bytes.append(bytes.substr(reached));
  }

  void putExpression(Name name, const FunctionDescription& code, Slice expression) {
    DebugSection& info = out_.start(name, Form::Expression);
    info.bytes.putUleb128(expression.count);
    putExpression(info, code, expression);
  }

  // What lies in no function's code.

  void putAttributes(DebugId entry) {
    all_.forEachAttribute(entry, [&](const DebugAttribute& each) { out_.put(all_, each); });
  }

  void writeEntry(DebugId entry, int depth) {
    const Use& use = uses_[entry];
    if (depth > kDeepestEntry || (use.isAmbiguous && depth == 0)) return;
    if (use.function && !use.isAbstract) return writeFunction(use.function, depth);
    out_.open(all_[entry].tag);
    out_.bind(entry.index);
    putAttributes(entry);
    if (use.isAbstract) out_.put(Name::Inline, 1);
    if (all_[entry].symbol) putAddressOf(all_[entry].symbol);
    all_.forEachChild(entry, [&](DebugId child) { writeEntry(child, depth + 1); });
    out_.close();
  }

  void putAddressOf(SymbolId id) {
    const Symbol& symbol = module_.symbols[id];
    if (!symbol.isDefined || (symbol.isThreadLocal && format_.threadOffset == 0)) return;
    DebugSection& info = out_.start(Name::Location, Form::Expression);
    info.bytes.putByte(1 + word_ + symbol.isThreadLocal);
    using enum dwarf::Op;
    info.bytes.put(!symbol.isThreadLocal ? Address : word_ == 8 ? Const8 : Const4);
    info.putFixup(symbol.isThreadLocal ? Fixup::ThreadOffset : Fixup::Symbol, word_, id.index);
    if (symbol.isThreadLocal) info.bytes.put(ThreadAddress);
  }

  void declareCallees() {
    for (const SymbolId callee : callees_) {
      if (out_.isWritten(labelOf(callee))) continue;
      out_.open(Tag::Subprogram);
      out_.bind(labelOf(callee));
      out_.put(Name::Name, module_.symbols[callee].name);
      out_.putFlag(Name::Declaration);
      out_.close();
    }
  }

  // Code.

  void writeFunction(FunctionId id, int depth) {
    Subject subject{id, functions_[id.index]};
    const FunctionDescription& code = subject.code;
    subject.inner.resize(code.scopes.size());
    for (const SourceScopeId scope : code.scopes.ids()) {
      if (scope != kRootScope && !code.scopes[scope].ranges.empty())
        subject.inner[code.scopes[scope].parent].push_back(scope);
    }
    const DebugId entry = code.scopes[kRootScope].entry;
    const bool isCopy = entry && uses_[entry].isAbstract;
    out_.open(Tag::Subprogram);
    out_.bind(labelOf(code.symbol));
    if (entry) {
      putIdentity(entry, isCopy);
    } else {
      out_.put(Name::Name, module_.symbols[code.symbol].name);
      out_.put(Name::File, code.location.file.index + 1);
      out_.put(Name::Line, code.location.line);
    }
    putRanges(subject, kRootScope);
    out_.start(Name::FrameBase, Form::Expression)
        .bytes.put(std::array{uint8_t{1}, uint8_t(dwarf::Op::Cfa)});
    if (depth != 0 && code.parent) putStaticLink(code);
    if (!code.calls.empty()) out_.putFlag(Name::AllTailCallSites);
    writeContents(subject, kRootScope, isCopy, depth);
    for (const FunctionDescription::Call& call : code.calls) writeCall(subject, call);
    for (auto [each, end] = ambiguous_.equal_range(entry ? all_[entry].unit : 0); each != end;
         ++each) {
      if (!namesVariable(entry, all_.nameOf(each->second))) writeEntry(each->second, depth + 1);
    }
    for (const FunctionId nested : nestedIn_[id]) writeFunction(nested, depth + 1);
    out_.close();
  }

  bool namesVariable(DebugId scope, std::string_view name) const {
    bool isFound = false;
    all_.forEachChild(scope, [&](DebugId child) { isFound |= all_.nameOf(child) == name; });
    return isFound;
  }

  /// It gives the frame base of the parent's call.
  void putStaticLink(const FunctionDescription& code) {
    ByteBuffer rest;
    rest.put(std::array{dwarf::Op::Deref, dwarf::Op::PlusUnsigned});
    rest.putUleb128(-functions_[functionOf_[code.parent].index].recordOffset);
    DebugSection& info = out_.start(Name::StaticLink, Form::Expression);
    info.bytes.putUleb128(code.staticLink.count + rest.size());
    putExpression(info, code, code.staticLink);
    info.bytes.append(rest.view());
  }

  void putIdentity(DebugId entry, bool isCopy) {
    if (isCopy) return out_.putReference(Name::AbstractOrigin, entry.index);
    out_.bind(entry.index);
    putAttributes(entry);
  }

  void putRanges(const Subject& subject, SourceScopeId scope) {
    const Vector<CodeRange>& ranges = subject.code.scopes[scope].ranges;
    if (ranges.size() == 1) {
      const auto [begin, end] = ranges.front();
      out_.start(Name::LowPc, Form::Address).putFixup(Fixup::Code, word_, subject.id.index, begin);
      out_.start(Name::HighPc, Form::Data4)
          .putFixup(Fixup::Distance, 4, subject.id.index, end, begin);
      return;
    }
    DebugSection& list = startList(Name::Ranges, DebugSectionId::Ranges);
    putBase(list, subject.id);
    for (const CodeRange range : ranges) putRange(list, subject.id, range);
    endList(list);
  }

  void writeContents(const Subject& subject, SourceScopeId scope, bool isCopy, int depth) {
    if (depth > kDeepestEntry) return;
    const DebugId entry = subject.code.scopes[scope].entry;
    const auto own =
        std::ranges::equal_range(subject.code.variables, scope, {}, &SourceVariable::scope);
    const auto writeChild = [&](DebugId child) {
      if (!all_.isLocalVariable(child)) {
        if (!isCopy && all_[child].tag != Tag::LexicalBlock) writeEntry(child, depth + 1);
        return;
      }
      const auto* found = std::ranges::lower_bound(own, child, {}, &SourceVariable::entry);
      const bool isFound = found != own.end() && found->entry == child;
      const Slice whereabouts = isFound ? found->whereabouts : Slice();
      // A debugger takes the rest of an inlined call's variables from the abstract entry.
      if (whereabouts.count != 0 || !isCopy || scope == kRootScope)
        writeVariable(subject, child, whereabouts, isCopy);
    };
    if (entry) all_.forEachChild(entry, writeChild);
    // Those that it borrows from an enclosing function, or from the thread.
    for (const FunctionDescription::Variable& each : own) {
      if (scope == kRootScope && all_[each.entry].parent != entry &&
          !namesVariable(entry, all_.nameOf(each.entry)))
        writeVariable(subject, each.entry, each.whereabouts, false, true);
    }
    for (const SourceScopeId inner : subject.inner[scope])
      writeScope(subject, inner, isCopy, depth + 1);
  }

  void writeScope(const Subject& subject, SourceScopeId id, bool isCopy, int depth) {
    const SourceScope& scope = subject.code.scopes[id];
    const bool isInlined = all_[scope.entry].tag == Tag::Subprogram;
    bool hasVariables = false;
    all_.forEachChild(scope.entry,
                      [&](DebugId child) { hasVariables |= all_.isLocalVariable(child); });
    if (!isInlined && !hasVariables) return writeContents(subject, id, isCopy, depth);
    out_.open(isInlined ? Tag::InlinedSubroutine : Tag::LexicalBlock);
    putIdentity(scope.entry, isCopy || isInlined);
    putRanges(subject, id);
    if (isInlined && scope.call.file) {
      out_.put(Name::CallFile, scope.call.file.index + 1);
      out_.put(Name::CallLine, scope.call.line);
      out_.put(Name::CallColumn, scope.call.column);
    }
    writeContents(subject, id, isCopy || isInlined, depth);
    out_.close();
  }

  void writeVariable(const Subject& subject, DebugId entry, Slice slice, bool isCopy,
                     bool isBorrowed = false) {
    const FunctionDescription& code = subject.code;
    out_.open(isBorrowed ? Tag::Variable : all_[entry].tag);
    if (!isBorrowed) putIdentity(entry, isCopy);
    for (const Name name : {Name::Name, Name::Type}) {
      if (const DebugAttribute* each = isBorrowed ? all_.find(entry, name) : nullptr)
        out_.put(all_, *each);
    }
    const auto whereabouts = slice.in(code.whereabouts);
    if (whereabouts.size() == 1 && whereabouts[0].range.begin == 0 &&
        whereabouts[0].range.end == code.end) {
      putExpression(Name::Location, code, whereabouts[0].expression);
    } else if (!whereabouts.empty()) {
      DebugSection& list = startList(Name::Location, DebugSectionId::Locations);
      putBase(list, subject.id);
      for (const auto& [range, expression] : whereabouts) {
        putRange(list, subject.id, range);
        list.bytes.put<uint16_t>(expression.count);
        putExpression(list, code, expression);
      }
      endList(list);
    }
    out_.close();
  }

  void writeCall(const Subject& subject, const FunctionDescription::Call& call) {
    out_.open(Tag::CallSite);
    out_.start(Name::LowPc, Form::Address)
        .putFixup(Fixup::Code, word_, subject.id.index, call.returnAddress);
    if (call.isTail) out_.putFlag(Name::TailCall);
    if (call.callee) {
      out_.putReference(Name::AbstractOrigin, labelOf(call.callee));
      callees_.push_back(call.callee);
    }
    for (const auto& [reg, value] : call.arguments.in(subject.code.arguments)) {
      out_.open(Tag::CallSiteParameter);
      putExpression(Name::Location, subject.code, reg);
      putExpression(Name::CallSiteValue, subject.code, value);
      out_.close();
    }
    out_.close();
  }

  const Module& module_;
  const Descriptions& all_;
  const ObjectFormat& format_;
  const unsigned word_;
  const std::span<const FunctionDescription> functions_;
  std::vector<DebugSection> sections_{static_cast<size_t>(DebugSectionId::Lines)};
  EntryWriter out_;
  EntryWriter::Label firstSymbol_ = 0;
  IdVector<DebugId, Use> uses_;
  Vector<FunctionId> described_;
  IdVector<SymbolId, FunctionId> functionOf_;
  IdVector<FunctionId, Vector<FunctionId>> nestedIn_;
  std::multimap<uint32_t, DebugId> ambiguous_;  ///< By unit.
  Vector<SymbolId> callees_;
};

}  // namespace

std::vector<DebugSection> writeDebugSections(const Module& module, const Target& target,
                                             std::span<const FunctionDescription> functions) {
  return UnitWriter(module, target, functions).run();
}

}  // namespace tenon
