#include "tenon/frontends/llvm/reader.h"

#include "tenon/frontends/llvm/bitcode/reader.h"
#include "tenon/frontends/llvm/text/reader.h"

namespace tenon {

std::string llvmTripleOf(const SourceText& source) {
  return isBitcode(source.text()) ? ll::bc::tripleOfBitcode(source)
                                  : std::string(ll::tripleOfText(source));
}

Error errorAboutTriple(const SourceText& source, const std::string& cause) {
  return isBitcode(source.text()) ? Error(source.name(), 0, 0, cause)
                                  : source.errorAt(ll::tripleOfText(source).begin(), cause);
}

void readLlvm(const SourceText& source, Module& module) {
  isBitcode(source.text()) ? ll::bc::readBitcode(source, module) : ll::readText(source, module);
}

}  // namespace tenon
