// The `tenon` program.
#include "tenon/driver/library/extensions.h"
#include "tenon/toolchain/system/process_memory.h"

int main(int argc, char** argv) {
  tenon::tuneProcessMemory();
  return tenon::runCommandLine(argc, argv);
}
