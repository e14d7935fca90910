// A QEMU plugin that counts how often each instruction of the emulated program runs.
//
//   qemu-aarch64 -plugin ./count_blocks.so,out=FILE PROGRAM
//
// FILE gets a line for each translated block: its count, then the hexadecimal offset of each of its
// instructions from the start of the program's code segment.

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// Debian packages no header for plugins, so this declares the part of version 1 that is needed.
struct qemu_plugin_tb;
struct qemu_plugin_insn;
enum { kInlineAdd64 = 0 };
void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t id, void (*)(uint64_t, struct qemu_plugin_tb*));
void qemu_plugin_register_vcpu_tb_exec_inline(struct qemu_plugin_tb*, int operation, void* counter,
                                              uint64_t amount);
void qemu_plugin_register_atexit_cb(uint64_t id, void (*)(uint64_t, void*), void* data);
size_t qemu_plugin_tb_n_insns(const struct qemu_plugin_tb*);
struct qemu_plugin_insn* qemu_plugin_tb_get_insn(const struct qemu_plugin_tb*, size_t index);
uint64_t qemu_plugin_insn_vaddr(const struct qemu_plugin_insn*);
uint64_t qemu_plugin_start_code(void);

int qemu_plugin_version = 1;

struct Block {
  struct Block* next;
  uint64_t count;
  size_t length;
  uint64_t offsets[];
};

static struct Block* blocks;

static void addCounter(uint64_t id, struct qemu_plugin_tb* translated) {
  (void)id;
  size_t length = qemu_plugin_tb_n_insns(translated);
  struct Block* block = calloc(1, sizeof *block + length * sizeof block->offsets[0]);
  if (!block) abort();
  block->length = length;
  for (size_t i = 0; i < length; ++i) {
    uint64_t address = qemu_plugin_insn_vaddr(qemu_plugin_tb_get_insn(translated, i));
    block->offsets[i] = address - qemu_plugin_start_code();
  }
  block->next = blocks;
  blocks = block;
  qemu_plugin_register_vcpu_tb_exec_inline(translated, kInlineAdd64, &block->count, 1);
}

static void writeCounts(uint64_t id, void* file) {
  (void)id;
  for (const struct Block* block = blocks; block; block = block->next) {
    fprintf(file, "%" PRIu64, block->count);
    for (size_t i = 0; i < block->length; ++i) fprintf(file, " %" PRIx64, block->offsets[i]);
    fputc('\n', file);
  }
  fclose(file);
}

int qemu_plugin_install(uint64_t id, const void* info, int count, char** arguments) {
  (void)info;
  static const char kOption[] = "out=";
  if (count != 1 || strncmp(arguments[0], kOption, strlen(kOption)) != 0) return -1;
  FILE* file = fopen(arguments[0] + strlen(kOption), "w");
  if (!file) return -1;
  qemu_plugin_register_vcpu_tb_trans_cb(id, addCounter);
  qemu_plugin_register_atexit_cb(id, writeCounts, file);
  return 0;
}
