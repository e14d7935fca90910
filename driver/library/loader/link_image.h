// Links an ELF object in memory.
#pragma once

#include "tenon/driver/library/loaded_code.h"
#include "tenon/driver/library/loader/prepare.h"

namespace tenon {

/// `object` is `module`, compiled for this machine. Neither `earlier` nor its code changes.
LinkedImage linkImage(std::string object, const Module& module, const Target& target,
                      std::span<const Replaceable> replaceables, const LoadOptions& options,
                      LinkMap& earlier);

}  // namespace tenon
