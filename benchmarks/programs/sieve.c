// Byte loads and stores in tight loops.
#include "program.h"

enum { LIMIT = 600000 };
static uint8_t composite[LIMIT];

uint64_t run(void) {
  uint64_t result = 0;
  __builtin_memset(composite, 0, sizeof composite);
  for (uint32_t n = 2; n < LIMIT; n++) {
    if (composite[n]) continue;
    result = digest(result, n);
    for (uint32_t multiple = 2 * n; multiple < LIMIT; multiple += n) composite[multiple] = 1;
  }
  return result;
}
