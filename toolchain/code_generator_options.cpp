// In these lists, a colon joins an option to a value that clang passes as the next word.
#include "tenon/toolchain/code_generator_options.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "tenon/ir/support/error.h"
#include "tenon/ir/support/word_list.h"
#include "tenon/toolchain/compiler_flags.h"

namespace tenon {
namespace {

struct ObeyedOption {
  WordList options;
  bool CodeRequests::* request;
};
constexpr auto kObeyed = std::to_array<ObeyedOption>({
    {"-ffunction-sections", &CodeRequests::functionSections},
    {"-fdata-sections", &CodeRequests::dataSections},
    {"-fno-zero-initialized-in-bss", &CodeRequests::storesZeros},
    {"-pic-level:*", &CodeRequests::hasPicLevel},
    {"-pic-is-pie", &CodeRequests::isPie},
    {"-debug-info-kind=*", &CodeRequests::hasDebugInfo},
    {"-stack-usage-file:*", &CodeRequests::reportsStackUse},
});

/// What Tenon does in any case.
constexpr WordList kAlwaysSo =
    "-mrelocation-model:pic -mrelocation-model:static -mcmodel=small -mfloat-abi:hard "
    "-target-abi:aapcs -target-abi:aapcs-linux -target-abi:lp64d -meabi:default -meabi:gnu "
    "-mtls-size=12 -mtls-size=24 -funwind-tables=* -munwind-tables -mnoexecstack "
    "-mllvm:-x86-asm-syntax=att";

/// Hints, which cannot change what a program does.
constexpr WordList kHarmless =
    // Licence to use an instruction, or to round otherwise.
    "-target-cpu:* -tune-cpu:* -ffp-contract=* -menable-* -mreassociate -mthread-model:* "
    "-enable-tlsdesc -msse2avx -fveclib=* "
    // The speed and size of code.
    "-falign-loops=* -fsplit-machine-functions -msmall-data-limit:* -mglobal-merge "
    "-mno-global-merge -mrelax-all -faddrsig -mllvm:-global-isel* -mllvm:-enable-machine-outliner* "
    "-mllvm:-aarch64-enable-global-merge* -mllvm:-arm-global-merge* -mllvm:-arm-default-it "
    "-mllvm:-arm-restrict-it -mllvm:-x86-branches-within-32B-boundaries -mllvm:-x86-align-branch* "
    "-mllvm:-x86-pad-max-prefix-size=* "
    // The form of debug information.
    "-g* -dwarf-* -dwarf-debug-flags:* -debug-* -debugger-tuning=* -fdebug-* "
    "-fdebug-compilation-dir:* -fdwarf2-cfi-asm -fno-dwarf-directory-asm "
    "-fno-eliminate-unused-debug-types -fsplit-dwarf-inlining -split-dwarf-file:* "
    "-split-dwarf-output:* --compress-debug-sections* -compress-debug-sections* "
    "-object-file-name=* -mllvm:-generate-arange-section -mllvm:-generate-type-units "
    // Names, comments, and the tools that LLVM would have used.
    "-fno-unique-section-names -fno-verbose-asm -fno-preserve-as-comments -Qn -Qy "
    "-record-command-line:* -no-integrated-as -fbinutils-version=* -target-linker-version:* -flto* "
    "-fsplit-lto-unit -funified-lto -ffat-lto-objects "
    "-mllvm:-treat-scalable-fixed-error-as-warning";

/// The IR that clang makes from C records these, but IR from elsewhere does not.
constexpr WordList kRecordedFromC =
    "-triple:* -target-feature:* -mcmodel=* -mlarge-data-threshold=*";

/// These have done all their work once there is IR.
constexpr WordList kFrontEnd =
    // Clang's own running.
    "-cc1 -E -S -emit-llvm* -no-emit-llvm-uselists "
    "-o:* -x:* -v -main-file-name:* -resource-dir:* -working-directory:* "
    "-dumpdir:* -save-temps* -fno-temp-file -disable-free -clear-ast-before-backend "
    "-disable-llvm-* -discard-value-names -ftime-* -stats-file* -print-stats -load:* -add-plugin:* "
    "-plugin-arg-* -fpass-plugin=* -mllvm:-crash-diagnostics-dir=* "
    // Preprocessing.
    "-D* -D:* -U* -U:* -I* -I:* -F* -i* -include:* -imacros:* -isystem:* -C -CC -H -P -dD -dI -dM "
    "-cxx-isystem:* "
    "-MG -MP -MV -MT:* -dependency-file:* -dependency-dot:* -header-include-* -sys-header-deps "
    "-module-* -nobuiltininc -nostd* -undef -pthread -static-define -source-date-epoch:* "
    "--embed-dir=* --system-header-prefix=* --no-system-header-prefix=* -traditional-cpp "
    "-fmacro-prefix-map=* -ffile-reproducible -fno-file-reproducible -fgnuc-version=* "
    "-fdefine-target-os-macros -fdeprecated-macro -fdirectives-only -fuse-line-directives "
    "-finput-charset=* -fexec-charset=* -fmodule* -fno-module* -fimplicit-module* "
    "-fno-implicit-module* -fprebuilt-* -fbuild-session-* -fapinotes* -fpch-* -fno-pch-* "
    "-fno-validate-pch -fvalidate-ast-* -relocatable-pch -fno-autolink "
    // Diagnostics.
    "-W* -w -R* -pedantic* -fdiagnostics-* -fno-diagnostics-* -fcolor-diagnostics "
    "-fansi-escape-codes -fcaret-* -fno-caret-* -fshow-* -fno-show-* -fspell-checking* "
    "-fno-spell-checking -ferror-limit* -fmessage-length* -ftabstop* -fmacro-backtrace-limit* "
    "-fmax-tokens=* -fcomment-* -fparse-all-comments -fretain-comments-* -fsafe-buffer-* "
    "-fno-elide-type -serialize-diagnostic-file:* -opt-record-* -fwarn-stack-size=* "
    // The dialect, and the layout of types.
    "-std=* -ffreestanding -fbuiltin* -fno-builtin* -fno-math-builtin -fcommon -fgnu* -fno-gnu* "
    "-fms-compatibility* -fms-extensions -fms-volatile -fms-define-stdc -fborland-extensions "
    "-fasm-blocks -fblocks* -fdeclspec -fno-declspec -fdigraphs -fno-digraphs -ftrigraphs "
    "-fno-trigraphs -fdollars-* -fno-dollars-* -fdouble-square-* -fno-double-square-* "
    "-fraw-string-literals -fno-raw-string-literals -fpascal-strings -fwritable-strings -fconst* "
    "-fno-const* -fno-knr-functions -fbracket-depth* -fclang-abi-compat=* -fenable-matrix "
    "-ffixed-point -fforce-enable-int128 -flax-vector-conversions=* -fallow-* -fnative-half-* "
    "-fexperimental-late-parse-attributes -fexperimental-new-constant-* "
    "-fexperimental-strict-floating-point -fno-signed-char -fsigned-wchar -fno-signed-wchar "
    "-fwchar-type=* -fshort-enums -fpack-struct=* -fapple-pragma-pack -fxl-pragma-pack "
    "-fmax-type-align=* -frandomize-layout-* -faapcs-* -fno-aapcs-* -ffine-grained-* "
    "-fno-fine-grained-* -mms-bitfields -fms-layout-compatibility=* -malign-double -mlong-double-* "
    "-mvscale-* -fdefault-calling-conv=* -fextend-arguments=* -mregparm:* -fexceptions "
    "-fignore-exceptions -fopenmp* -fno-openmp* "
    // C++, whose flags projects give to C as well.
    "-fno-rtti* -fcxx-* -fc++-* -fno-c++-* -fno-threadsafe-statics -fchar8_t -fno-char8_t "
    "-fcheck-new -fnew-* -fsized-deallocation -fno-sized-deallocation -faligned-allocation "
    "-fno-aligned-allocation -fno-assum* -ftemplate-* -foperator-* -fno-operator-names "
    "-fno-access-control -fno-elide-constructors -fno-use-cxa-atexit -fdelayed-template-parsing "
    "-fskip-odr-check-in-gmf -fexperimental-library -mconstructor-aliases -stdlib=* "
    // Arithmetic and optimisation.
    "-O* -vectorize-* -fwrapv* -ftrapv* -fstrict-* -fno-strict-* -relaxed-aliasing -pointer-tbaa "
    "-no-pointer-tbaa -no-struct-path-tbaa -fno-delete-null-pointer-checks -finline* -fno-inline* "
    "-funroll-loops -fno-unroll-loops -floop-interchange -ffinite-* -fno-finite-loops -fmerge-* "
    "-fconvergent-functions -fmath-errno -ffast-math -fapprox-func -freciprocal-math "
    "-funsafe-math-optimizations -fno-signed-zeros -frounding-math -fno-rounding-math -ffp-* "
    "-fdenormal-fp-math* -ffloat16-* -fbfloat16-* -fprotect-parens -fcx-* -fno-cx-* "
    "-complex-range=* -mfpmath:* -mrecip* -mprefer-vector-width=* -disable-O0-optnone "
    "-disable-lifetime-markers -enable-noundef-analysis -no-enable-noundef-analysis "
    "-mllvm:-inline* -mllvm:-unroll-* -mllvm:-enable-matrix -mllvm:-scalable-vectorization=off "
    // Symbols.
    "-fvisibility* -fno-visibility-* -ftype-visibility* -fsemantic-interposition "
    "-fhalf-no-semantic-interposition -femit-all-decls -fkeep-* -funique-internal-linkage-names "
    "-fregister-global-dtors-with-atexit "
    // Instrumentation.
    "-fsanitize* -fno-sanitize* -mllvm:-asan-* -mllvm:-msan-* -mllvm:-tsan-* -fprofile-* "
    "-fcoverage-* -coverage-* -ftest-coverage -fmemory-profile* -mllvm:-enable-name-compression=* "
    "-mllvm:-runtime-counter-relocation* -forder-file-instrumentation "
    "-mllvm:-enable-order-file-instrumentation -ftrivial-auto-var-init* "
    // Attributes and module flags, which the reader obeys or refuses.
    "-mframe-pointer=* -function-alignment:* -stack-protector* -mstack-protector-guard* "
    "-fstack-clash-protection -mstack-probe-size=* -mno-stack-arg-probe -mstackrealign "
    "-mstack-alignment=* -disable-red-zone -no-implicit-float -fno-jump-tables "
    "-fno-optimize-sibling-calls -fno-plt -fdirect-access-external-data "
    "-fno-direct-access-external-data -ftls-model=* -mno-tls-direct-seg-refs -mskip-rax-setup "
    "-fcf-protection* -msign-return-address* -mbranch-target-enforce -mguarded-control-stack "
    "-mbranch-protection-pauth-lr "
    "-fzero-call-used-regs=* "
    "-mfunction-return=* -fpatchable-function-entry* -ftrap-function=* -finstrument-function* -pg "
    "-mfentry";

/// They concern assembly text, or ask for what Tenon's objects are anyway.
constexpr WordList kHarmlessForAssembler =
    "--noexecstack --64 -I* -W --no-warn --fatal-warnings -g* --gdwarf* --compress-debug-sections* "
    "--nocompress-debug-sections --debug-prefix-map=* -march=* -mcpu=* -mfpu=* -mimplicit-it=* "
    "-mrelax -mno-relax -mrelax-relocations=yes -mbranches-within-32B-boundaries -malign-branch* "
    "-msse2avx --generate-missing-build-notes=no";

bool takesValue(const std::string& name) {
  const std::string start = name + ':';
  const auto lists = [&](const WordList& list) {
    return list.text.starts_with(start) || list.text.contains(' ' + start);
  };
  return std::ranges::any_of(std::array{kRecordedFromC, kAlwaysSo, kHarmless, kFrontEnd}, lists) ||
         std::ranges::any_of(kObeyed, lists, &ObeyedOption::options);
}

void judge(const std::string& option, bool isC, JudgedOptions& result) {
  for (const auto& [options, request] : kObeyed) {
    if (!options.contains(option)) continue;
    result.requests.*request = true;
    return;
  }
  const bool isAccepted = (isC && kRecordedFromC.contains(option)) || kAlwaysSo.contains(option) ||
                          kHarmless.contains(option) || kFrontEnd.contains(option);
  if (!isAccepted) result.refused.push_back(option);
}

std::vector<std::string> assemblerOptionsIn(std::span<const std::string> flag) {
  if (flag.front() == "-Xassembler") return {flag.back()};
  return wordsPassedBy(flag.front().starts_with("-Wa,") ? flag.front() : "");
}

}  // namespace

JudgedOptions judgeOptions(std::span<const ClangJob> jobs, bool isC) {
  JudgedOptions result;
  for (const ClangJob& job : jobs) {
    for (size_t i = 0; i < job.size(); ++i) {
      // Any other word is a file, or the value of the option before it.
      if (!job[i].starts_with('-') || job[i] == "-") continue;
      std::string option = job[i];
      if (i + 1 < job.size() && takesValue(option)) option += ':' + job[++i];
      judge(option, isC, result);
    }
  }
  return result;
}

bool needsLlvmPasses(const std::string& option) {
  constexpr WordList kCarriedOutByPasses =
      "-fsanitize=* -fsanitize-coverage* --coverage -coverage* -ftest-coverage -fprofile-* "
      "-fcs-profile-* "
      "-fmemory-profile* -forder-file-instrumentation -finstrument-function* -pg -fenable-matrix "
      "-fpass-plugin=* -Rpass* -fsave-optimization-record* -opt-record-* -fopenmp*";
  return kCarriedOutByPasses.contains(option);
}

void checkAssemblerFlags(std::span<const std::string> flags) {
  std::string previous;
  for (const auto flag : splitFlags(flags)) {
    for (const std::string& option : assemblerOptionsIn(flag)) {
      if (previous != "-I" && !kHarmlessForAssembler.contains(option)) {
        throw Error(fmt::format(
            "the assembler's option '{}' is not supported, except for assembly inputs", option));
      }
      previous = option;
    }
  }
}

}  // namespace tenon
