#!/usr/bin/env python3
"""Builds a function through Tenon's C interface, prints it, loads it and calls it."""

import ctypes
import sys
from ctypes import byref, c_char_p, c_double, c_int32, c_size_t, c_uint32, c_void_p

F64 = -64
VOID = 0

tenon = ctypes.CDLL("libtenon.so")
# Without these, ctypes would cut each pointer to an int.
for name in ("module_new", "begin", "finish", "print", "load", "find"):
    getattr(tenon, f"tenon_{name}").restype = c_void_p
for name in ("error_message", "bytes_data"):
    getattr(tenon, f"tenon_{name}").restype = c_char_p


def check(error: int | None) -> None:
    if error:
        sys.exit(tenon.tenon_error_message(c_void_p(error)).decode())


def add_hypotenuse(module: c_void_p) -> None:
    function = c_void_p()
    check(tenon.tenon_begin(module, b"hypotenuse", F64, (c_int32 * 2)(F64, F64), c_size_t(2),
                            byref(function)))

    def compute(operation: bytes, *operands: int) -> int:
        count = len(operands)
        return int(tenon.tenon_compute(function, operation, VOID, (c_uint32 * count)(*operands),
                                       c_size_t(count)))

    x, y = (tenon.tenon_get(function, tenon.tenon_parameter(function, c_size_t(index)))
            for index in range(2))
    squares = compute(b"fadd", compute(b"fmul", x, x), compute(b"fmul", y, y))
    tenon.tenon_return(function, compute(b"fsqrt", squares))
    check(tenon.tenon_finish(function))


def main() -> int:
    module, text, code = c_void_p(), c_void_p(), c_void_p()
    check(tenon.tenon_module_new(None, byref(module)))
    add_hypotenuse(module)
    check(tenon.tenon_print(module, byref(text)))
    print(tenon.tenon_bytes_data(text).decode())
    tenon.tenon_bytes_free(text)
    check(tenon.tenon_load(module, None, None, byref(code)))
    tenon.tenon_module_free(module)

    address = tenon.tenon_find(code, b"hypotenuse")
    result = ctypes.CFUNCTYPE(c_double, c_double, c_double)(address)(3, 4)
    print(f"hypotenuse(3, 4) = {result}")
    tenon.tenon_code_free(code)
    return int(result != 5)


if __name__ == "__main__":
    sys.exit(main())
