// Nested loops over arrays of floats, with conversions and rounding.
#include "program.h"

enum { SIDE = 100 };
static float left[SIDE][SIDE], right[SIDE][SIDE], product[SIDE][SIDE];

uint64_t run(void) {
  uint64_t state = 3, result = 0;
  for (int row = 0; row < SIDE; row++)
    for (int column = 0; column < SIDE; column++) {
      left[row][column] = (float)((int)(next_random(&state) % 2001) - 1000) / 64;
      right[row][column] = (float)next_random(&state) / 3e8f;
    }
  for (int row = 0; row < SIDE; row++)
    for (int column = 0; column < SIDE; column++) {
      float sum = 0;
      for (int k = 0; k < SIDE; k++) sum += left[row][k] * right[k][column];
      product[row][column] = sum;
    }
  for (int row = 0; row < SIDE; row++)
    for (int column = 0; column < SIDE; column++) {
      float value = product[row][column];
      result = digest(result, bits_of(value) + (uint64_t)(int64_t)__builtin_floorf(value));
    }
  return result;
}
