// A bytecode interpreter: a jump table in a loop.
#include "program.h"

enum { LENGTH = 251, STEPS = 500000 };
static uint8_t code[LENGTH];

uint64_t run(void) {
  uint64_t state = 5, result = 0;
  uint32_t cells[8], value = 1, next = 0;
  for (int i = 0; i < 8; i++) cells[i] = next_random(&state);
  for (int i = 0; i < LENGTH; i++) code[i] = (uint8_t)next_random(&state);
  for (int step = 0; step < STEPS; step++) {
    uint8_t instruction = code[next++ % LENGTH];
    uint32_t *cell = &cells[instruction & 7];
    switch (instruction >> 4) {
      case 0: value += *cell; break;
      case 1: value -= *cell; break;
      case 2: value *= *cell | 1; break;
      case 3: value ^= *cell; break;
      case 4: value = value << 5 | value >> 27; break;
      case 5: value += (uint32_t)((int32_t)*cell >> (value & 31)); break;
      case 6: value += (uint32_t)(int8_t)*cell; break;
      case 7: value ^= *cell % 13; break;
      case 8: *cell += value; break;
      case 9: *cell = ~value; break;
      case 10: if (value & 16) next += instruction & 7; break;
      case 11: if ((int32_t)value < (int32_t)*cell) next += 3; break;
      case 12: result = digest(result, value); break;
      default: value += (uint32_t)step;
    }
  }
  return digest(result, value);
}
