// The syntax of calls.

#include "tenon/frontends/llvm/text/body.h"
#include "tenon/frontends/llvm/translate/inline_assembly.h"

namespace tenon::ll {

/// And the attributes after them.
void BodyReader::readArguments(FunctionAttributes ofCallee) {
  site_.arguments.clear();
  in_.readList('(', ')', [&] {
    // A thunk passes on its own, as every guaranteed tail call from a variadic function does.
    if (in_.peek() == '.' && in_.accept("...")) return;
    const LlType type = types_.read(in_);
    if (type.is(LlType::Kind::Metadata)) {
      const char* start = in_.position();
      in_.skipItem();
      return site_.arguments.push_back(
          {{type}, {}, file_.metadata.stringOf({start, in_.position()})});
    }
    const ValueAttributes attributes = readValueAttributes(in_, types_);
    site_.arguments.push_back({readValue(type), attributes});
  });
  // An instruction may follow on the same line, and `to` belongs to a callbr.
  while (!kOperations.match(in_.position()) && std::memcmp(in_.position(), "to ", 3) != 0 &&
         attributeReader_.read(in_, ofCallee)) {
  }
  if (in_.peek() == '[') in_.fail("operand bundles are not supported");
  site_.attributes = ofCallee;
}

/// As in LLVM, what the callee's declaration says of passing holds for a call that says nothing.
void BodyReader::takeDeclaredAttributes(const char* prototype) {
  const auto saysHow = [](const Argument& argument) { return argument.attributes.changePassing(); };
  if (site_.ofResult.changePassing() || std::ranges::any_of(site_.arguments, saysHow)) return;
  Scanner in = in_;
  in.moveTo(prototype);
  readConvention(in);
  site_.ofResult.extension = readValueAttributes(in, types_).extension;
  types_.read(in);
  in.readName('@');
  size_t index = 0;
  in.readList('(', ')', [&] {
    if (index < site_.arguments.size() && !in.accept("...") &&
        types_.areEqual(types_.read(in), site_.arguments[index].operand.type)) {
      site_.arguments[index].attributes = readValueAttributes(in, types_);
    }
    in.skipItem();
    ++index;
  });
}

Operand BodyReader::readCall(uint8_t flags) {
  readFlags();
  site_.convention = readConvention(in_);
  site_.ofResult = readValueAttributes(in_, types_);
  const LlType written = types_.read(in_);
  site_.result = written.is(LlType::Kind::Function) ? types_.member(written, 0).type : written;

  site_.at = in_.position();
  const bool isDirect = in_.peek() == '@';
  if (!isDirect && in_.accept("asm")) return readInlineAssembly();
  Global unknown;
  const Global& global = isDirect ? file_.readCallee(in_, unknown) : unknown;
  if (isDirect && !global.symbol) {
    const Intrinsic* intrinsic = global.intrinsic.intrinsic;
    if (!intrinsic) in_.refuse(site_.at, "intrinsic");
    if (isHint(*intrinsic) && site_.result.is(LlType::Kind::Void)) {
      in_.moveTo(std::min(in_.restOfLine().end(), body_.close));
      return {};
    }
    readArguments({});
    return out_.callIntrinsic(site_, global.intrinsic);
  }
  const Value callee =
      isDirect ? function_.address(global.symbol) : readValue(types_.pointer()).value();
  readArguments(global.attributes);
  if (global.passingPrototype) takeDeclaredAttributes(global.passingPrototype);
  return out_.call(site_, callee, global, written, flags);
}

Operand BodyReader::readInlineAssembly() {
  static constexpr auto kAssemblyFlags =
      keywords<bool>({{"sideeffect"}, {"alignstack"}, {"inteldialect"}, {"unwind"}});
  while (in_.accept(kAssemblyFlags)) {
  }
  const char* start = in_.position();
  if (!isBlankAssembly(unescaped(in_.readString()))) {
    in_.failAt(start, "inline assembly is not supported, unless it is empty");
  }
  in_.expect(',');
  site_.at = in_.position();
  const std::string_view constraints = in_.readString();
  readArguments({});
  return out_.callAssembly(site_, constraints);
}

}  // namespace tenon::ll
