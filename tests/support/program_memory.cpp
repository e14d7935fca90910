// The memory accesses of a random program.
//
// Those to buffers are spread widely. Those to records keep to a few bytes, by way of pointers that
// may or may not be equal, so that they often meet.
#include <array>
#include <bit>

#include "tenon/ir/text/text.h"
#include "tenon/tests/support/program_writer.h"

namespace tenon::test {

/// The address of `bytes` bytes, at most half a buffer, as the operand of a load or store.
std::string ProgramWriter::address(unsigned bytes, unsigned alignment) {
  constexpr unsigned kHalf = ProgramContext::kBufferBytes / 2;
  std::string base = hasBuffer_ && context_.oneIn(2) ? "%buffer" : "@" + context_.name + ".memory";
  if (!context_.oneIn(3)) {
    const std::string index = indexBelow(kHalf / alignment);
    base = pointer(
        fmt::format("add {}, {}", base, pointer(fmt::format("mul {}, {}", index, alignment))));
  }
  return fmt::format("{} + {}", base, context_.below((kHalf - bytes) / alignment + 1) * alignment);
}

void ProgramWriter::accessMemory() {
  if (context_.oneIn(2)) return accessRecords();
  Type type = context_.anyType();
  std::string place;
  std::string suffix;
  if (!cells_.empty() && context_.oneIn(3)) {
    const Term cell = context_.pick(cells_);
    type = cell.type;
    place = cell.text;
  } else {
    // The spare bits of an odd integer's last byte could be anything.
    if (type.bits() % 8 != 0) type = kI8;
    if (type.isVector() && context_.oneIn(4)) return accessMasked(type);
    const unsigned alignment = context_.oneIn(6) ? 1 : std::bit_ceil(std::min(type.bytes(), 8U));
    place = address(type.bytes(), alignment);
    suffix = fmt::format(" align {}", alignment);
  }
  if (context_.oneIn(2)) return keep(define(type, "load " + place + suffix));
  emit("store {}, {}{}", place, withoutNaN(operand(type)).text, suffix);
}

std::string ProgramWriter::startOf(unsigned bytes, unsigned alignment) {
  std::string sum = address(bytes, alignment);
  return pointer("add " + sum.replace(sum.find(" +"), 2, ","));
}

void ProgramWriter::fillMemory() {
  if (context_.oneIn(2)) return sweepMemory();
  constexpr unsigned kLongest = 64;
  const auto start = [&] { return startOf(kLongest, 1); };
  const std::string to = start();
  const std::string count =
      context_.oneIn(3) ? indexBelow(kLongest) : std::to_string(context_.below(kLongest));
  if (context_.oneIn(2)) return emit("memset {}, {}, {}", to, operand(kI8).text, count);
  emit("memmove {}, {}, {}", to, start(), count);
}

std::string ProgramWriter::globalRecord() {
  return pointer(fmt::format("add @{}.memory, {}", context_.name, 8 * context_.below(3)));
}

std::string ProgramWriter::anyRecord() {
  return records_.empty() || context_.oneIn(5) ? globalRecord() : context_.pick(records_);
}

void ProgramWriter::addRecords() {
  for (auto count = context_.below(3); count > 0; --count) {
    const std::string source = anyRecord();
    const std::string record = pointer(fmt::format("local {} align 8", kRecordBytes));
    context_.oneIn(3) ? emit("memset {}, i8 0, {}", record, kRecordBytes)
                      : emit("memcpy {}, {}, {} align 8", record, source, kRecordBytes);
    // A record that no pointer or callee sees can live in registers.
    (context_.oneIn(2) ? records_ : privateRecords_).push_back(record);
  }
  if (context_.oneIn(2)) {
    const std::array sides{anyRecord(), anyRecord()};
    records_.push_back(
        pointer(fmt::format("select {}, {}, {}", condition().text, sides[0], sides[1])));
  }
  if (context_.oneIn(4)) {
    const std::string cell = pointer("local ptr");
    emit("store volatile {}, {}", cell, anyRecord());
    records_.push_back(pointer("load volatile " + cell));
  }
}

void ProgramWriter::accessRecords() {
  const auto pickRecord = [&] {
    return !privateRecords_.empty() && context_.oneIn(2) ? context_.pick(privateRecords_)
                                                         : anyRecord();
  };
  const std::array records{pickRecord(), pickRecord()};
  for (auto count = 1 + context_.below(4); count > 0; --count) {
    const std::string record = context_.pick(records);
    if (context_.oneIn(6)) {
      const uint64_t bytes = 1 + context_.below(kRecordBytes);
      const auto part = [&](const std::string& whole) {
        return pointer(fmt::format("add {}, {}", whole, context_.below(kRecordBytes - bytes + 1)));
      };
      const std::string to = part(record);
      context_.oneIn(3) ? emit("memset {}, {}, {}", to, operand(kI8).text, bytes)
                        : emit("memmove {}, {}, {}", to, part(context_.pick(records)), bytes);
      continue;
    }
    const Type type = context_.options.floats && context_.oneIn(5)
                          ? context_.anyFloat()
                          : context_.pick(std::array{kI8, kI16, kI32, kI32, kI64, kI64});
    const uint64_t offset = context_.below(kRecordBytes / 4) * 4 / type.bytes() * type.bytes();
    if (context_.oneIn(2)) {
      keep(define(type, fmt::format("load {} + {}", record, offset)));
    } else {
      emit("store {} + {}, {}", record, offset, withoutNaN(operand(type)).text);
    }
  }
}

/// A loop of one block, which fills an array or only counts.
void ProgramWriter::sweepMemory() {
  constexpr unsigned kMostTrips = 8;
  const Type type = context_.pick(std::array{kI8, kI16, kI32, kI64});
  const std::string array = startOf(kMostTrips * type.bytes(), type.bytes());
  const std::string last = indexBelow(kMostTrips);
  const Term filling = type == kI8 ? operand(type) : number(type, -int64_t{context_.oneIn(2)});
  const bool rises = context_.oneIn(2);
  const std::string index = fresh(kVoid).text, next = fresh(kVoid).text;
  const size_t before = current_, loop = addBlock(false), after = addBlock(false);
  emit("jump {}", edgeTo(loop));
  enter(loop);
  emit("{}: ptr = phi {}: {}, {}: {}", index, blocks_[before].name, rises ? "0" : last,
       blocks_[loop].name, next);
  const std::string offset = pointer(fmt::format("mul {}, {}", index, type.bytes()));
  if (!context_.oneIn(4))
    emit("store {}, {}", pointer(fmt::format("add {}, {}", array, offset)), filling.text);
  emit("{}: ptr = add {}, {}", next, index, rises ? 1 : -1);
  const Term goesOn = define(kI1, fmt::format("cmp {} {}, {}",
                                              context_.oneIn(2) ? "ne"
                                              : rises           ? "ult"
                                                                : "sgt",
                                              index, rises ? last : "0"));
  emit("branch {}, {}, {}", goesOn.text, edgeTo(loop), edgeTo(after));
  enter(after);
  hash(define(kI32, "trunc " + next));
}

}  // namespace tenon::test
