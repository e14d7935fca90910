int main(int argc, char** argv) {
  Extensions extensions;
  extensions.addAllocator("mine", allocate);      // --regalloc mine
  extensions.addSavePolicy("lazy", placeSaves);   // --saves lazy
  extensions.addPass(irPass("unroll", unroll));   // --unroll on|off
  return runCommandLine(argc, argv, extensions);
}
