// The C interface to modules and to loaded code.
#include "tenon/driver/c/handles.h"
#include "tenon/driver/cli/commands.h"
#include "tenon/ir/text/text.h"

// NOLINTBEGIN(readability-identifier-naming): these are C's names.
struct tenon_bytes {
  std::string bytes;
};
struct tenon_code {
  tenon::LoadedCode loaded;
};

namespace tenon {
namespace {

Compilation& compilationOf(tenon_module* module) { return given(module)->compilation; }

std::string_view bytesAt(const void* bytes, size_t size) {
  return {given(static_cast<const char*>(bytes), size).data(), size};
}

LoadOptions loadingOf(const tenon_module* module, tenon_resolver* resolve, void* context) {
  LoadOptions loading = module->loading;
  if (resolve != nullptr) {
    loading.resolve = [=](std::string_view name) {
      return resolve(std::string(name).c_str(), context);
    };
  }
  return loading;
}

/// Leaves null there if it fails.
template <class Handle>
tenon_error* make(Handle** out, const auto& contents) {
  return errorOf([&] {
    *given(out) = nullptr;
    *out = new Handle{contents()};
  });
}

}  // namespace

extern "C" {

const char* tenon_error_message(const tenon_error* error) {
  return error != nullptr ? error->message.c_str() : "";
}
void tenon_error_free(tenon_error* error) { delete error; }

const char* tenon_bytes_data(const tenon_bytes* bytes) {
  return bytes != nullptr ? bytes->bytes.c_str() : "";
}
size_t tenon_bytes_size(const tenon_bytes* bytes) {
  return bytes != nullptr ? bytes->bytes.size() : 0;
}
void tenon_bytes_free(tenon_bytes* bytes) { delete bytes; }

tenon_error* tenon_module_new(const char* target, tenon_module** module) {
  return make(module, [&] {
    return Compilation(target != nullptr ? targetNamed(target) : nativeTarget());
  });
}
void tenon_module_free(tenon_module* module) { delete module; }

tenon_error* tenon_set_option(tenon_module* module, const char* option) {
  return errorOf([&] { applyOption(given(option), compilationOf(module).options); });
}

tenon_error* tenon_read(tenon_module* module, const char* name, const void* bytes, size_t size) {
  return errorOf(
      [&] { compilationOf(module).read(Input::fromText(given(name), bytesAt(bytes, size))); });
}

tenon_error* tenon_read_file(tenon_module* module, const char* path) {
  return errorOf([&] { compilationOf(module).read(Input::fromFile(given(path))); });
}

tenon_error* tenon_add_data(tenon_module* module, const char* name, const void* bytes, size_t size,
                            int is_constant) {
  return errorOf(
      [&] { compilationOf(module).addData(given(name), bytesAt(bytes, size), is_constant != 0); });
}

tenon_error* tenon_print(tenon_module* module, tenon_bytes** text) {
  return make(text, [&] { return compilationOf(module).print(); });
}

tenon_error* tenon_emit(tenon_module* module, const char* form, tenon_bytes** output) {
  return make(output, [&] {
    const auto found = std::ranges::find(kEmitNames, std::string_view(given(form)));
    if (found == kEmitNames.end()) throw UsageError(std::string("unknown form '") + form + "'");
    return compilationOf(module).emit(Emit(found - kEmitNames.begin()));
  });
}

tenon_error* tenon_load(tenon_module* module, tenon_resolver* resolve, void* context,
                        tenon_code** code) {
  return make(code,
              [&] { return compilationOf(module).load(loadingOf(module, resolve, context)); });
}

tenon_error* tenon_load_into(tenon_module* module, tenon_resolver* resolve, void* context,
                             tenon_code* code) {
  return errorOf([&] {
    compilationOf(module).loadInto(given(code)->loaded, loadingOf(module, resolve, context));
  });
}

tenon_error* tenon_allow_replacing(tenon_module* module, const char* function) {
  return errorOf([&] { compilationOf(module).allowReplacing(given(function)); });
}

tenon_error* tenon_set_load_flags(tenon_module* module, unsigned flags) {
  return errorOf([&] {
    if (flags >= 2 * TENON_LOAD_LISTING) throw Error("unknown flags for loading");
    compilationOf(module).options.listing =
        (flags & TENON_LOAD_LISTING) != 0 ? &given(module)->listing : nullptr;
    module->loading.writesPerfMap = (flags & TENON_LOAD_PERF_MAP) != 0;
    module->loading.tellsDebuggers = (flags & TENON_LOAD_NO_DEBUGGER) == 0;
  });
}

const char* tenon_listing(const tenon_module* module) {
  return module != nullptr ? module->listing.c_str() : "";
}

void* tenon_find(const tenon_code* code, const char* name) {
  return code != nullptr && name != nullptr ? code->loaded.find(name) : nullptr;
}
void tenon_code_free(tenon_code* code) { delete code; }

}  // extern "C"
// NOLINTEND(readability-identifier-naming)

}  // namespace tenon
