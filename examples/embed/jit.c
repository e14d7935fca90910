// Builds a function through Tenon's C interface, loads it and calls it.
//
//   cc jit.c $(pkg-config --cflags --libs tenon) -o jit && ./jit
#include <stdio.h>
#include <stdlib.h>
#include <tenon/c.h>

static void check(tenon_error* error) {
  if (error == NULL) return;
  fprintf(stderr, "%s\n", tenon_error_message(error));
  exit(1);
}

static tenon_value binary(tenon_function* f, const char* operation, tenon_value x, tenon_value y) {
  return tenon_compute(f, operation, TENON_VOID, (tenon_value[]){x, y}, 2);
}

// product = 1; while (n > 1) product *= n--; return product;
static void add_factorial(tenon_module* module) {
  tenon_function* f;
  check(tenon_begin(module, "factorial", TENON_I64, (tenon_type[]){TENON_I64}, 1, &f));
  tenon_variable n = tenon_parameter(f, 0), product = tenon_new_variable(f, TENON_I64);
  tenon_block test = tenon_new_block(f), body = tenon_new_block(f), done = tenon_new_block(f);
  tenon_value one = tenon_integer(f, TENON_I64, 1);
  tenon_set(f, product, one);
  tenon_jump(f, test);

  tenon_append_to(f, test);
  tenon_value count = tenon_get(f, n);
  tenon_branch(f, binary(f, "cmp sgt", count, one), body, done);

  tenon_append_to(f, body);
  tenon_set(f, product, binary(f, "mul", tenon_get(f, product), count));
  tenon_set(f, n, binary(f, "sub", count, one));
  tenon_jump(f, test);

  tenon_append_to(f, done);
  tenon_return(f, tenon_get(f, product));
  check(tenon_finish(f));
}

int main(void) {
  tenon_module* module;
  check(tenon_module_new(NULL, &module));
  add_factorial(module);
  tenon_code* code;
  check(tenon_load(module, NULL, NULL, &code));
  tenon_module_free(module);

  int64_t (*factorial)(int64_t) = (int64_t(*)(int64_t))tenon_find(code, "factorial");
  long long result = factorial(20);
  printf("20! = %lld\n", result);
  tenon_code_free(code);
  return result == 2432902008176640000 ? 0 : 1;
}
