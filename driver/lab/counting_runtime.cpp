#include "tenon/driver/lab/counting_runtime.h"

#include <fmt/core.h>

#include "tenon/driver/pipeline.h"
#include "tenon/ir/text/text.h"

namespace tenon {
namespace {

// It calls libc by names that no C program would take for its own. Each $NAME is replaced.
constexpr std::string_view kThreads = R"(
declare @__open64(ptr, i32, ...) -> i32
declare @__write(i32, ptr, ptr) -> ptr
declare @__close(i32) -> i32
declare @lseek64(i32, i64, i32) -> i64
declare @mmap64(ptr, ptr, i32, i32, i32, i64) -> ptr
declare @getauxval(ptr) -> ptr
declare @_exit(i32)
declare @pthread_atfork(ptr, ptr, ptr) -> i32
declare @pthread_setcancelstate(i32, ptr) -> i32

struct Thread {
  next: ptr
  owner: ptr                 # The address of its @self.
  block: ptr
  base: ptr                  # The stack pointer before its first call of counted code.
  depth: ptr                 # How many activations are open.
  resident: ptr              # How many of those have their windows in registers.
  frames: [$FRAMES x ptr]    # The stack pointer on entry to each.
}

hidden threadlocal data @tenon.counts.block = ptr 0
hidden threadlocal data @tenon.counts.stack_limit = ptr -1
internal threadlocal data @self = ptr 0
internal data @threads = ptr 0
internal data @watchesForks = i32 0
internal data @zeros = zero $BLOCK_BYTES
internal data @path = zero 4096
private constant @suffix = "$SUFFIX\0"
private constant @complaint = "tenon: error: the program cannot reach its counters\n"

internal function @require(%works: i1) {
  branch %works, fine, broken
broken:
  call @__write(2, @complaint, 52)
  call @_exit(125)
fine:
  return
}

# Gives where the copy's final zero is.
internal function @copyText(%to: ptr, %from: ptr) -> ptr {
next:
  %byte: i8 = load %from
  %ends = cmp eq %byte, 0
  branch %ends, done, copy
copy:
  store %to, %byte
  %to = add %to, 1
  %from = add %from, 1
  jump next
done:
  return %to
}

# An append is atomic, so each thread of each process gets a block of its own.
internal function @newBlock() -> ptr {
  %cancels = local i32
  call @pthread_setcancelstate(1, %cancels)           # PTHREAD_CANCEL_DISABLE
  %executable = call @getauxval(31)                   # AT_EXECFN
  %stem = call @copyText(@path, %executable)
  call @copyText(%stem, @suffix)
  %file = call @__open64(@path, 0x80402)              # O_RDWR | O_APPEND | O_CLOEXEC
  %written = call @__write(%file, @zeros, $BLOCK_BYTES)
  %isWhole = cmp eq %written, $BLOCK_BYTES
  call @require(%isWhole)
  %start = call @lseek64(%file, -$BLOCK_BYTES, 1)     # SEEK_CUR
  %block = call @mmap64(null, $BLOCK_BYTES, 3, 1, %file, %start)  # To read and write; shared.
  %isMapped = cmp ne %block, -1
  call @require(%isMapped)
  call @__close(%file)
  %before: i32 = load %cancels
  call @pthread_setcancelstate(%before, %cancels)
  return %block
}

# A thread whose variables lie where an earlier one's did has outlived it, and inherits its block.
internal function @findThread(%owner: ptr) -> ptr {
  %thread: ptr = load acquire @threads
search:
  %isNew = cmp eq %thread, null
  branch %isNew, make, compare
compare:
  %other: ptr = load %thread + offsetof(Thread, owner)
  %isFound = cmp eq %other, %owner
  branch %isFound, done, skip
skip:
  %thread = load %thread + offsetof(Thread, next)
  jump search
make:
  %thread = call @mmap64(null, sizeof(Thread), 3, 0x4022, -1, 0)  # Private, and not reserved.
  %isMapped = cmp ne %thread, -1
  call @require(%isMapped)
  %block = call @newBlock()
  store %thread + offsetof(Thread, block), %block
  store %thread + offsetof(Thread, owner), %owner
link:
  %first: ptr = load acquire @threads
  store %thread + offsetof(Thread, next), %first
  %seen = cmpxchg @threads, %first, %thread
  %isLinked = cmp eq %seen, %first
  branch %isLinked, done, link
done:
  return %thread
}

internal function @become(%thread: ptr) {
  %block: ptr = load %thread + offsetof(Thread, block)
  call @adopt(%block)
  %variable = threadaddress @tenon.counts.block
  store volatile %variable, %block
  %self = threadaddress @self
  store volatile %self, %thread
  return
}

internal function @thisThread() -> ptr {
  %self = threadaddress @self
  %thread: ptr = load %self
  return %thread
}

# All the blocks so far are still the parent's.
internal function @startChild() {
  %thread = call @thisThread()
  store @threads, %thread
  %isCounting = cmp ne %thread, null
  branch %isCounting, renew, done
renew:
  %block = call @newBlock()
  store %thread + offsetof(Thread, block), %block
  store %thread + offsetof(Thread, next), ptr 0
  call @become(%thread)
done:
  return
}

internal function @startThread(%stack: ptr) -> ptr {
  %self = threadaddress @self
  %thread = call @findThread(%self)
  %base = add %stack, $ENTRY_BYTES
  store %thread + offsetof(Thread, base), %base
  store %thread + offsetof(Thread, depth), ptr 0
  store %thread + offsetof(Thread, resident), ptr 0
  call @become(%thread)
  %watched = atomic xchg @watchesForks, i32 1
  %isFirst = cmp eq %watched, 0
  branch %isFirst, watch, done
watch:
  call @pthread_atfork(null, null, @startChild)
done:
  return %thread
}

internal function @deeper(%stack: ptr) {
  %limit = threadaddress @tenon.counts.stack_limit
  %thread = call @thisThread()
  %isNew = cmp eq %thread, null
  branch %isNew, start, known
start:
  %thread = call @startThread(%stack)
  jump record
known:
  %lowest: ptr = load %limit
  %step = sub %lowest, %stack
  %isSameStack = cmp ult %step, 0x1000_0000
  branch %isSameStack, record, done
record:
  store volatile %limit, %stack
  %base: ptr = load %thread + offsetof(Thread, base)
  %bytes = sub %base, %stack
  %block: ptr = load %thread + offsetof(Thread, block)
  %deepest: ptr = load %block + $DEEPEST
  %isDeepest = cmp sgt %bytes, %deepest
  %greater = select %isDeepest, %bytes, %deepest
  store %block + $DEEPEST, %greater
done:
  return
}
)";

// As on SPARC, one window is kept free, and a trap moves one window.
constexpr std::string_view kWindows = R"(
internal function @count(%thread: ptr, %offset: ptr) {
  %block: ptr = load %thread + offsetof(Thread, block)
  %counter = add %block, %offset
  %old: i64 = load %counter
  %new = add %old, 1
  store %counter, %new
  return
}

internal function @frameAt(%thread: ptr, %depth: ptr) -> ptr {
  %index = and %depth, $FRAMES - 1
  %offset = mul %index, sizeof(ptr)
  %moved = add %thread, %offset
  %frame = add %moved, offsetof(Thread, frames)
  return %frame
}

internal function @enter(%stack: ptr) {
  %thread = call @thisThread()
  %depth: ptr = load %thread + offsetof(Thread, depth)
  %deeper = add %depth, 1
  store %thread + offsetof(Thread, depth), %deeper
  %frame = call @frameAt(%thread, %deeper)
  store %frame, %stack
  %resident: ptr = load %thread + offsetof(Thread, resident)
  %isFull = cmp sge %resident, $WINDOWS - 1
  branch %isFull, overflow, take
overflow:
  call @count(%thread, $OVERFLOWS)
  return
take:
  %more = add %resident, 1
  store %thread + offsetof(Thread, resident), %more
  return
}

# Ends the activations deeper than %depth. The one that goes on needs its window.
internal function @returnTo(%thread: ptr, %depth: ptr) {
  %old: ptr = load %thread + offsetof(Thread, depth)
  %ended = sub %old, %depth
  %resident: ptr = load %thread + offsetof(Thread, resident)
  %left = sub %resident, %ended
  %isGone = cmp sle %left, 0
  %goesOn = cmp sgt %depth, 0
  %underflows = and %isGone, %goesOn
  branch %underflows, underflow, done
underflow:
  call @count(%thread, $UNDERFLOWS)
  %left = 1
done:
  store %thread + offsetof(Thread, depth), %depth
  store %thread + offsetof(Thread, resident), %left
  return
}

internal function @leave(%stack: ptr) {
  %thread = call @thisThread()
  %depth: ptr = load %thread + offsetof(Thread, depth)
  %outer = sub %depth, 1
  call @returnTo(%thread, %outer)
  return
}

# Whatever was entered at or below this stack pointer is over.
internal function @resume(%stack: ptr) {
  %thread = call @thisThread()
  %depth: ptr = load %thread + offsetof(Thread, depth)
next:
  %frame = call @frameAt(%thread, %depth)
  %entered: ptr = load %frame
  %isOver = cmp ule %entered, %stack
  %isInner = cmp sgt %depth, 1
  %drops = and %isOver, %isInner
  branch %drops, drop, done
drop:
  %depth = sub %depth, 1
  jump next
done:
  call @returnTo(%thread, %depth)
  return
}
)";

constexpr std::string_view kPrefix = "tenon.counts.";
constexpr std::array<std::string_view, 4> kHandlers{"deeper", "enter", "leave", "resume"};
/// A power of two. A longjmp over more activations than this is not modelled exactly.
constexpr size_t kRememberedFrames = 1 << 20;

void replaceAll(std::string& text, std::string_view name, const std::string& value) {
  for (size_t at = text.find(name); at != std::string::npos; at = text.find(name, at)) {
    text.replace(at, name.size(), value);
  }
}

/// Gives the functions that stand for stubs their real code.
class StubWriter final : public CodeRewriter {
 public:
  explicit StubWriter(const Counters& counters) : counters_(counters) {}

  void rewrite(CodeList& code, const Frame& /*frame*/) override {
    const Function& function = *code.function->source;
    const std::string_view name = function.module->symbols[function.symbol].name;
    if (!name.starts_with(kPrefix)) return;
    code.operations.clear();
    counters_.writeStub(function.module->find(name.substr(kPrefix.size())), code);
  }

 private:
  const Counters& counters_;
};

}  // namespace

size_t blockBytesFor(size_t counters) {
  constexpr size_t kLargestPage = 1 << 16;
  return alignUp(counters * sizeof(uint64_t), kLargestPage);
}

ProbeSymbols declareCountingRuntime(Module& module, bool modelsWindows) {
  const auto declare = [&](std::string_view name, SymbolKind kind) {
    const SymbolId id = module.runtimeSymbol(fmt::format("{}{}", kPrefix, name), kind);
    module.symbols[id].isThreadLocal = kind == SymbolKind::Data;
    return id;
  };
  const auto stub = [&](size_t number) {
    const bool isWanted = number == 0 || modelsWindows;
    return isWanted ? declare(kHandlers[number], SymbolKind::Function) : SymbolId();
  };
  return {declare("block", SymbolKind::Data),
          declare("stack_limit", SymbolKind::Data),
          stub(0),
          stub(1),
          stub(2),
          stub(3)};
}

std::string compileCountingRuntime(const Target& target, size_t blockBytes, unsigned windows) {
  const Counters& counters = *target.counters();
  std::string text = fmt::format("{}{}{}\n", kThreads, kWindows, counters.adoption());
  for (const std::string_view handler : kHandlers) {
    text += fmt::format("hidden function @{}{}() {{\ncall @{}(null)\nreturn\n}}\n", kPrefix,
                        handler, handler);
  }
  const RegisterFile& registers = target.registers;
  const std::array<std::pair<std::string_view, size_t>, 7> numbers{{
      {"$BLOCK_BYTES", blockBytes},
      {"$ENTRY_BYTES", registers.linkRegister ? 0 : registers.wordBytes},
      {"$WINDOWS", windows},
      {"$FRAMES", windows == 0 ? 1 : kRememberedFrames},
      {"$DEEPEST", kDeepestStack * sizeof(uint64_t)},
      {"$OVERFLOWS", kOverflows * sizeof(uint64_t)},
      {"$UNDERFLOWS", kUnderflows * sizeof(uint64_t)},
  }};
  for (const auto& [name, number] : numbers) replaceAll(text, name, std::to_string(number));
  replaceAll(text, "$SUFFIX", std::string(kCounterFileSuffix));

  Module module(target.pointerBits());
  readTenon(SourceText::fromString("counting-runtime.tn", text), module);
  StubWriter stubs(counters);
  return compile(module, {.target = &target, .convention = "platform", .rewriter = &stubs}).output;
}

}  // namespace tenon
