// The part of the library that counts what a program does; see docs/counts.md.
#pragma once

#include "tenon/lab/counts/counts.h"
