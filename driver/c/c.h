// Tenon's C interface. Include it as <tenon/c.h>, and link with -ltenon; docs/c-interface.md
// describes it.
//
// A call that can fail gives null, or an error that the caller frees. Those that build a function
// give none: the first mistake is kept, and tenon_finish() gives it.
#ifndef TENON_C_H
#define TENON_C_H

// NOLINTBEGIN(modernize-*,readability-identifier-naming,performance-enum-size): this is C.
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct tenon_error tenon_error;
typedef struct tenon_bytes tenon_bytes;
typedef struct tenon_module tenon_module;
typedef struct tenon_function tenon_function;
typedef struct tenon_code tenon_code;

const char* tenon_error_message(const tenon_error* error);
void tenon_error_free(tenon_error* error);

/// A zero follows the data, so text is also a string.
const char* tenon_bytes_data(const tenon_bytes* bytes);
size_t tenon_bytes_size(const tenon_bytes* bytes);
void tenon_bytes_free(tenon_bytes* bytes);

// Modules.

/// A null `target` is this machine.
tenon_error* tenon_module_new(const char* target, tenon_module** module);
void tenon_module_free(tenon_module* module);
/// Takes one of the options of `tenon compile`, such as "-O1" or "--convention=caller-save".
tenon_error* tenon_set_option(tenon_module* module, const char* option);

/// The extension of `name` gives the language.
tenon_error* tenon_read(tenon_module* module, const char* name, const void* bytes, size_t size);
tenon_error* tenon_read_file(tenon_module* module, const char* path);
tenon_error* tenon_add_data(tenon_module* module, const char* name, const void* bytes, size_t size,
                            int is_constant);

/// As `.tn` text. Unlike the two that follow, it leaves the module as it is.
tenon_error* tenon_print(tenon_module* module, tenon_bytes** text);
/// `form` is "obj", "asm", "ir", "mir" or "frames".
tenon_error* tenon_emit(tenon_module* module, const char* form, tenon_bytes** output);

/// Gives the address of a symbol that the module does not define, or null to search the process.
typedef void* tenon_resolver(const char* name, void* context);
/// `resolve` may be null. The code outlives its module.
tenon_error* tenon_load(tenon_module* module, tenon_resolver* resolve, void* context,
                        tenon_code** code);
/// Adds the module to `code`. It may use the symbols there, and define anew the functions that may
/// be replaced. After an error, `code` works as before.
tenon_error* tenon_load_into(tenon_module* module, tenon_resolver* resolve, void* context,
                             tenon_code* code);
/// Lets a module that is loaded later replace this external function.
tenon_error* tenon_allow_replacing(tenon_module* module, const char* function);
enum {
  TENON_LOAD_PERF_MAP = 1,     ///< Add the functions to /tmp/perf-PID.map.
  TENON_LOAD_NO_DEBUGGER = 2,  ///< Hide the code from gdb.
  TENON_LOAD_LISTING = 4       ///< Keep its assembly, for tenon_listing().
};
/// `flags` is a sum of those, for when the module is loaded. By default it is 0.
tenon_error* tenon_set_load_flags(tenon_module* module, unsigned flags);
/// The assembly of what was loaded, which lasts as long as `module`. Empty if none was kept.
const char* tenon_listing(const tenon_module* module);
/// Null if there is no such external symbol. A thread-local variable is the calling thread's.
void* tenon_find(const tenon_code* code, const char* name);
void tenon_code_free(tenon_code* code);

// Building a function.

/// An integer's number of bits, or the negated number of a float's.
typedef int32_t tenon_type;
enum {
  TENON_VOID = 0,
  TENON_I1 = 1,
  TENON_I8 = 8,
  TENON_I16 = 16,
  TENON_I32 = 32,
  TENON_I64 = 64,
  TENON_F32 = -32,
  TENON_F64 = -64,
  TENON_PTR = -1  ///< The integer that is as wide as an address.
};
/// Each is a number within one function. 0 is none.
typedef uint32_t tenon_value;
typedef uint32_t tenon_variable;
typedef uint32_t tenon_block;

tenon_error* tenon_begin(tenon_module* module, const char* name, tenon_type result,
                         const tenon_type* parameters, size_t count, tenon_function** function);
/// Verifies the function and adds it to its module. Either way it frees `function`.
tenon_error* tenon_finish(tenon_function* function);
/// Where later instructions come from, for "-g".
void tenon_locate(tenon_function* function, const char* file, uint32_t line, uint32_t column);

/// Variables may be written any number of times. Tenon makes the phis.
tenon_variable tenon_parameter(tenon_function* function, size_t index);
tenon_variable tenon_new_variable(tenon_function* function, tenon_type type);
tenon_value tenon_get(tenon_function* function, tenon_variable variable);
void tenon_set(tenon_function* function, tenon_variable variable, tenon_value value);

/// That number, in an integer or a float type.
tenon_value tenon_integer(tenon_function* function, tenon_type type, int64_t number);
tenon_value tenon_float(tenon_function* function, tenon_type type, double number);
/// The address of a function or of data.
tenon_value tenon_symbol(tenon_function* function, const char* name);
/// The address of new memory in the frame.
tenon_value tenon_allocate(tenon_function* function, uint64_t size, uint32_t alignment);

/// `operation` is one that only computes, as `.tn` spells it: "add", "cmp slt", "sitofp". Only a
/// conversion needs its `type`; for any other it may be TENON_VOID.
tenon_value tenon_compute(tenon_function* function, const char* operation, tenon_type type,
                          const tenon_value* operands, size_t count);
/// `operation` is "sadd", "uadd", "ssub", "usub", "smul" or "umul". Gives the wrapped result.
tenon_value tenon_checked(tenon_function* function, const char* operation, tenon_value left,
                          tenon_value right, tenon_value* overflowed);
/// The address must have the type's natural alignment.
tenon_value tenon_fetch(tenon_function* function, tenon_type type, tenon_value address,
                        int32_t offset);
void tenon_store(tenon_function* function, tenon_value address, int32_t offset, tenon_value value);
/// Those after the first `fixed_count` arguments are the `...` of a variadic callee. For any other
/// callee it is -1.
tenon_value tenon_call(tenon_function* function, tenon_value callee, tenon_type result,
                       const tenon_value* arguments, size_t count, int fixed_count);

tenon_block tenon_new_block(tenon_function* function);
void tenon_append_to(tenon_function* function, tenon_block block);
void tenon_jump(tenon_function* function, tenon_block target);
void tenon_branch(tenon_function* function, tenon_value condition, tenon_block if_true,
                  tenon_block if_false);
/// `value` is 0 if the function has no result.
void tenon_return(tenon_function* function, tenon_value value);

#ifdef __cplusplus
}
#endif
// NOLINTEND(modernize-*,readability-identifier-naming,performance-enum-size)

#endif
