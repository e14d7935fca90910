#include "tenon/targets/emit/exception_table.h"

#include <map>
#include <utility>

#include "tenon/ir/edit.h"
#include "tenon/ir/support/byte_buffer.h"
#include "tenon/targets/emit/directives.h"

namespace tenon {
namespace {

constexpr uint8_t kOmitted = 0xFF;
constexpr uint8_t kUleb128Encoding = 0x01;
constexpr uint8_t kFourByteEncoding = 0x03;
constexpr size_t kTypeBytes = 4;

class SiteLister {
 public:
  SiteLister(CodeList& code, const Target& target)
      : code_(code),
        source_(*code.function->source),
        target_(target),
        table_(code.exceptions),
        actionOfHandler_(source_.handlers.size()) {}

  void run() {
    table_.personality = source_.personality;
    table_.types.assign(source_.caughtTypes.rbegin(), source_.caughtTypes.rend());
    table_.typesBefore = table_.types.size();
    const Vector<Operation> operations = std::exchange(code_.operations, {});
    code_.operations.reserve(operations.size() + 2 * code_.function->calls.size());
    const auto isCall = [&](const Operation& each) {
      return each.call && target_.shapes()[each.opcode].has(effect::kCalls);
    };
    for (std::span rest(operations); !rest.empty(); rest = rest.subspan(1)) {
      const size_t others = std::ranges::find_if(rest, isCall) - rest.begin();
      appendTo(code_.operations, rest.first(others));
      rest = rest.subspan(others);
      if (rest.empty()) break;
      startCall(code_.function->calls[rest.front().call]);
      code_.operations.push_back(rest.front());
      code_.bind(table_.sites.back().end = code_.newLabel());
    }
  }

 private:
  void startCall(const CallFacts& call) {
    if (!table_.sites.empty() && table_.sites.back().landingPad == call.landingPad) return;
    table_.sites.push_back({.first = code_.newLabel(),
                            .landingPad = call.landingPad,
                            .action = call.landingPad ? actionOf(call.instruction) : 0});
    code_.bind(table_.sites.back().first);
  }

  uint32_t actionOf(Value call) {
    const BlockId pad = source_.edges(source_[call].block)[kUnwindEdge].target;
    const int32_t handler = source_[landingPadOf(source_, pad)].immediate;
    uint32_t& action = actionOfHandler_[handler];
    if (action == 0) action = addActions(source_.handlers[handler]);
    return action;
  }

  uint32_t addActions(const Handler& handler) {
    if (handler.clauses.empty()) return 0;
    ByteBuffer chain;
    for (const Clause& clause : handler.clauses) {
      chain.putSleb128(clause.isFilter ? addFilter(clause) : clause.types[0]);
      const bool hasNext = &clause != &handler.clauses.back() || handler.cleansUp;
      chain.putByte(hasNext);
    }
    if (handler.cleansUp) chain.put<uint16_t>(0);
    const auto [entry, isNew] = chains_.try_emplace(chain.release(), table_.actions.size() + 1);
    if (isNew) table_.actions += entry->first;
    return entry->second;
  }

  /// Gives its selector, which counts on from the end of the types.
  int64_t addFilter(const Clause& filter) {
    if (target_.dialect.hasArmUnwinder) {
      const auto start = static_cast<int64_t>(table_.types.size() - table_.typesBefore);
      for (const TypeSelector type : filter.types)
        table_.types.push_back(source_.caughtTypes[type - 1]);
      table_.types.emplace_back();
      return -1 - start;
    }
    const int64_t start = std::ssize(table_.filters);
    ByteBuffer list;
    for (const TypeSelector type : filter.types) list.putUleb128(type);
    list.putByte(0);
    table_.filters += list.view();
    return -1 - start;
  }

  CodeList& code_;
  const Function& source_;
  const Target& target_;
  ExceptionTable& table_;
  std::vector<uint32_t> actionOfHandler_;
  std::map<std::string, uint32_t> chains_;
};

std::string headerOf(const ExceptionTable& table, uint8_t siteEncoding, size_t siteBytes) {
  ByteBuffer ofSites;
  ofSites.putByte(siteEncoding);
  ofSites.putUleb128(siteBytes);
  // An empty filter has a list, but no type.
  const bool hasTypes = !table.types.empty() || !table.filters.empty();
  ByteBuffer header;
  header.putByte(kOmitted);  // Landing pads count from the start of the function.
  header.putByte(hasTypes ? kDistanceToCellEncoding : kOmitted);
  if (hasTypes) {
    header.putUleb128(ofSites.size() + siteBytes + table.actions.size() +
                      table.typesBefore * kTypeBytes);
  }
  header.append(ofSites.view());
  return header.release();
}

}  // namespace

void listCallSites(CodeList& code, const Target& target) {
  if (code.function->landing) SiteLister(code, target).run();
}

std::string encodeExceptionTable(const ExceptionTable& table,
                                 const std::function<uint32_t(LabelId)>& offsetOf) {
  ByteBuffer sites;
  for (const auto& [first, end, landingPad, action] : table.sites) {
    sites.putUleb128(offsetOf(first));
    sites.putUleb128(offsetOf(end) - offsetOf(first));
    sites.putUleb128(landingPad ? offsetOf(landingPad) : 0);
    sites.putUleb128(action);
  }
  return headerOf(table, kUleb128Encoding, sites.size()).append(sites.view()) + table.actions;
}

/// Distances take four bytes here, since RISC-V's assembler puts none into a LEB128.
void printExceptionTable(const ExceptionTable& table, LabelId entry, AssemblyText& out) {
  const auto distance = [&](LabelId from, LabelId to) {
    return fmt::format("{}-{}", out.nameOf(to), out.nameOf(from));
  };
  ByteBuffer actions;
  for (const auto& site : table.sites) actions.putUleb128(site.action);
  const size_t siteBytes = 3 * sizeof(uint32_t) * table.sites.size() + actions.size();
  out.format("\t.ascii\t{}\n", quotedString(headerOf(table, kFourByteEncoding, siteBytes)));
  for (const auto& [first, end, landingPad, action] : table.sites) {
    out.format("\t.long\t{}, {}, {}\n\t.uleb128\t{}\n", distance(entry, first),
               distance(first, end), landingPad ? distance(entry, landingPad) : "0", action);
  }
  if (!table.actions.empty()) out.format("\t.ascii\t{}\n", quotedString(table.actions));
  for (const SymbolId type : table.types) {
    out.write("\t.long\t");
    if (type) printCellName(type, out);
    out.write(type ? "-.\n" : "0\n");
  }
  if (!table.filters.empty()) out.format("\t.ascii\t{}\n", quotedString(table.filters));
}

void printCellName(SymbolId symbol, AssemblyText& out) {
  const std::string name = out.nameOf(symbol);
  name.starts_with('"') ? out.format("\".LE.{}", name.substr(1)) : out.format(".LE.{}", name);
}

void printCell(const Module& module, SymbolId symbol, AssemblyText& out) {
  out.write("\t.ifndef\t");
  printCellName(symbol, out);
  out.write("\n");
  printImport(module, symbol, out);
  printSection(cellSection(), out);
  printAlignment(module.pointerType.bytes(), out);
  printCellName(symbol, out);
  out.format(":\n\t.dc.a\t{}\n\t.endif\n", out.nameOf(symbol));
}

}  // namespace tenon
