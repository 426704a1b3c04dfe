// A product of matrices, an insertion sort on the heap, and short-lived local arrays.
#include "t.inc"
int left[64][64], right[64][64], product[64][64];
void multiply() {
  for (int i = 0; i < 64; i++)
    for (int j = 0; j < 64; j++) {
      int sum = 0;
      for (int k = 0; k < 64; k++) sum += left[i][k] * right[k][j];
      product[i][j] = sum;
    }
}
void sort(int[] values, int count) {
  for (int i = 1; i < count; i++) {
    int value = values[i], j = i;
    for (; j > 0 && values[j - 1] > value; j--) values[j] = values[j - 1];
    values[j] = value;
  }
}
int spread(int seed) {
  int counts[16];
  for (int i = 0; i < 8; i++) counts[(seed >>> (4 * i)) & 15]++;
  return counts[seed & 15];
}
public int main() {
  int total, seed = 1, count = 1000;
  for (int round = 0; round < 100; round++) {
    for (int i = 0; i < 64; i++)
      for (int j = 0; j < 64; j++) {
        left[i][j] = i + j + round;
        right[i][j] = i - j;
      }
    multiply();
    total += product[round % 64][7];
    int[] values = new int[count];
    for (int i = 0; i < count; i++) values[i] = seed = seed * 1103515245 + 12345;
    sort(values, count);
    for (int i = 0; i < 20000; i++) total += spread(values[i % count] + i);
  }
  printnum(total);
  return 0;
}
