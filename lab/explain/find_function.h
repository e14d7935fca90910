// Finds the function that `--function` names.
#pragma once

#include <string>

#include "tenon/ir/module.h"

namespace tenon {

/// The symbol that `name` is, or that it alone stands for. Throws an Error that suggests others.
std::string findFunction(const Module& module, const std::string& name, bool isFromC);
/// Whether `symbol` is that one, or the body to which it has become a bridge.
bool isBodyOf(const Symbol& symbol, const std::string& name);
Error noCodeLeftOf(const std::string& name);

}  // namespace tenon
