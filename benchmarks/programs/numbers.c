// Division, remainders, shifts and bit counts at both widths.
#include "program.h"

static uint32_t common_divisor(uint32_t a, uint32_t b) {
  int shared = __builtin_ctz(a | b);
  a >>= __builtin_ctz(a);
  while (b) {
    b >>= __builtin_ctz(b);
    uint32_t smaller = a < b ? a : b;
    b = a + b - 2 * smaller;
    a = smaller;
  }
  return a << shared;
}

static uint64_t power(uint64_t base, uint32_t exponent, uint64_t modulus) {
  uint64_t result = 1;
  for (base %= modulus; exponent; exponent >>= 1, base = base * base % modulus)
    if (exponent & 1) result = result * base % modulus;
  return result;
}

static int digit_sum(int64_t number) {
  int sum = 0;
  for (; number; number /= 10) sum += (int)(number % 10);
  return sum;
}

uint64_t run(void) {
  uint64_t state = 4, result = 0;
  for (int round = 0; round < 12000; round++) {
    uint32_t a = next_random(&state) + 1, b = next_random(&state) + 1;
    result = digest(result, common_divisor(a, b) + power(a, b, a / 7 + 2));
    result += (uint64_t)(digit_sum((int64_t)result) + __builtin_popcountll(result) + __builtin_clz(b));
  }
  return result;
}
