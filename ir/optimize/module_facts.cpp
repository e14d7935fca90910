#include "tenon/ir/optimize/module_facts.h"

#include <algorithm>

namespace tenon {

ModuleFacts::ModuleFacts(const Module& module, const std::function<bool(const Symbol&)>& isExact)
    : facts_(module.symbols.size()) {
  for (const Data& data : module.data) {
    const Symbol& symbol = module.symbols[data.symbol];
    // What follows it in a named section is often read through it.
    if (isExact(symbol) && symbol.section.empty()) facts_[data.symbol].data = &data;
  }
  for (const SymbolAlias& alias : module.aliases) facts_[alias.symbol].isAlias = true;
  for (const std::string_view name : {"memset", "memcpy"}) {
    const SymbolId symbol = module.find(name);
    definesFills_ |= symbol && module.symbols[symbol].isDefined;
  }
}

Value ModuleFacts::read(Function& function, const Data& data, int64_t offset, Type type) {
  const auto start = static_cast<uint64_t>(offset);
  if (offset < 0 || start + type.bytes() > data.size || type.isReference()) return {};
  const auto address = std::ranges::partition_point(
      data.addresses, [&](const DataAddress& each) { return each.offset + each.bytes <= start; });
  if (address != data.addresses.end() && address->offset < start + type.bytes()) {
    const bool isWhole = address->offset == start && type == function.pointerType() &&
                         address->bytes == type.bytes() && !address->minus;
    const Symbol& symbol = function.module->symbols[address->symbol];
    if (!isWhole || !fitsSigned(address->addend, 24) || symbol.isThreadLocal || symbol.isIndirect)
      return {};
    return function.address(address->symbol, static_cast<int32_t>(address->addend));
  }
  Vector<uint64_t> words((type.bytes() + 7) / 8);
  for (size_t i = 0; i < type.bytes() && start + i < data.bytes.size(); ++i)
    words[i / 8] |= uint64_t{data.bytes[start + i]} << i % 8 * 8;
  return function.constant(type, words);
}

}  // namespace tenon
