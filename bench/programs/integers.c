// Works on large integers with LibTomMath: finds two primes, makes an RSA key of them and uses it,
// then prints a factorial and its square root. Arguments: the primes' bits, and the factorial's n.

#include <stdio.h>
#include <stdlib.h>
#include <tommath.h>

static void must(mp_err status) {
  if (status != MP_OKAY) exit(1);
}

static void print(const mp_int* number) {
  static char digits[1 << 16];
  must(mp_to_radix(number, digits, sizeof digits, NULL, 10));
  puts(digits);
}

// The library's own search draws random bases, so its counts would not repeat.
static void findPrime(mp_int* prime, int bits, const mp_int* base) {
  must(mp_2expt(prime, bits));
  must(mp_incr(prime));
  for (mp_bool isPrime = MP_NO; !isPrime;) {
    must(mp_add_d(prime, 2, prime));
    must(mp_prime_miller_rabin(prime, base, &isPrime));
  }
}

int main(int count, char** arguments) {
  mp_int p, q, modulus, order, public, private, message, root;
  if (count != 3) return 1;
  must(mp_init_multi(&p, &q, &modulus, &order, &public, &private, &message, &root, NULL));
  mp_set_u32(&public, 65537);
  findPrime(&p, atoi(arguments[1]), &public);
  findPrime(&q, atoi(arguments[1]) + 9, &public);
  must(mp_mul(&p, &q, &modulus));
  must(mp_decr(&p));
  must(mp_decr(&q));
  must(mp_lcm(&p, &q, &order));
  must(mp_invmod(&public, &order, &private));
  must(mp_exptmod(&p, &public, &modulus, &message));
  print(&message);
  must(mp_exptmod(&message, &private, &modulus, &message));
  if (mp_cmp(&message, &p) != MP_EQ) return 1;

  mp_set(&message, 1);
  for (int factor = atoi(arguments[2]); factor > 1; --factor)
    must(mp_mul_d(&message, factor, &message));
  must(mp_sqrt(&message, &root));
  print(&message);
  print(&root);
  return 0;
}
