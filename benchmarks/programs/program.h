// What every program shares: a random number generator, a digest, and a native entry point.
#include <stdint.h>

uint64_t run(void);

static inline uint32_t next_random(uint64_t *state) {
  *state = *state * 6364136223846793005u + 1442695040888963407u;
  return (uint32_t)(*state >> 33);
}

static inline uint64_t digest(uint64_t so_far, uint64_t value) {
  return ((so_far << 7 | so_far >> 57) ^ value) * 0x9e3779b97f4a7c15u;
}

static inline uint64_t bits_of(double value) {
  uint64_t bits;
  __builtin_memcpy(&bits, &value, sizeof bits);
  return bits;
}

#ifdef NATIVE
#include <stdio.h>
int main(void) { printf("%llu\n", (unsigned long long)run()); }
#endif
