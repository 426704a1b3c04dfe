// Double-precision arithmetic with many live values.
#include "program.h"

enum { BODIES = 8, STEPS = 2000 };
typedef struct { double at[3], speed[3], mass; } Body;
static Body bodies[BODIES];

static void attract(Body *a, Body *b, double time) {
  double apart[3], squared = 0.01;
  for (int axis = 0; axis < 3; axis++) {
    apart[axis] = a->at[axis] - b->at[axis];
    squared += apart[axis] * apart[axis];
  }
  double pull = time / (squared * __builtin_sqrt(squared));
  for (int axis = 0; axis < 3; axis++) {
    a->speed[axis] -= apart[axis] * b->mass * pull;
    b->speed[axis] += apart[axis] * a->mass * pull;
  }
}

uint64_t run(void) {
  uint64_t state = 2, result = 0;
  for (Body *body = bodies; body < bodies + BODIES; body++) {
    body->mass = 1 + next_random(&state) % 7;
    for (int axis = 0; axis < 3; axis++) {
      body->at[axis] = next_random(&state) / 1e8;
      body->speed[axis] = 0;
    }
  }
  for (int step = 0; step < STEPS; step++) {
    for (int a = 0; a < BODIES; a++)
      for (int b = a + 1; b < BODIES; b++) attract(&bodies[a], &bodies[b], 0.01);
    for (int a = 0; a < BODIES; a++)
      for (int axis = 0; axis < 3; axis++) bodies[a].at[axis] += 0.01 * bodies[a].speed[axis];
  }
  for (int a = 0; a < BODIES; a++) result = digest(result, bits_of(bodies[a].at[a % 3]));
  return result;
}
