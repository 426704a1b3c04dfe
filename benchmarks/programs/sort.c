// Recursion, unpredictable branches, and comparisons through a function pointer.
#include "program.h"

enum { COUNT = 20000 };
static int32_t items[COUNT];

static int ascending(int32_t a, int32_t b) { return a < b; }
static int by_low_half(int32_t a, int32_t b) { return (int16_t)a < (int16_t)b; }
static int (*volatile orders[])(int32_t, int32_t) = {ascending, by_low_half};

static void sort(int low, int high, int (*before)(int32_t, int32_t)) {
  while (low < high) {
    int32_t pivot = items[low + (high - low) / 2];
    int left = low, right = high;
    while (left <= right) {
      while (before(items[left], pivot)) left++;
      while (before(pivot, items[right])) right--;
      if (left > right) break;
      int32_t moved = items[left];
      items[left++] = items[right];
      items[right--] = moved;
    }
    sort(low, right, before);
    low = left;
  }
}

uint64_t run(void) {
  uint64_t state = 1, result = 0;
  for (int order = 0; order < 2; order++) {
    for (int i = 0; i < COUNT; i++) items[i] = (int32_t)(next_random(&state) << 1);
    sort(0, COUNT - 1, orders[order]);
    for (int i = 0; i < COUNT; i++) result = digest(result, (uint64_t)(int64_t)items[i]);
  }
  return result;
}
