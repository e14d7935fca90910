#!/usr/bin/env bash
# Compiles FILE with the options on its first line, and has FileCheck match the assembly.
#   tests/check_code.sh TENON FILE
set -euo pipefail
tenon=$1 file=$2

read -r _ keyword options <"$file"
if [[ $keyword != RUN: ]]; then
  echo "$file:1: error: the first line must be a comment that starts with RUN:" >&2
  exit 2
fi
read -ra options <<<"$options"

# Unwind directives and the entry block's label are left out, so that CHECK-NEXT can step from a
# function's name through its instructions.
"$tenon" compile "$file" --verify --emit asm -o - "${options[@]}" |
  grep -Ev '^\s\.(cfi_|fnstart|v?save|pad|setfp)|^\.L[0-9]+_0:' |
  FileCheck-19 --match-full-lines --enable-var-scope "$file"
