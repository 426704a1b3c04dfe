// A small machine: a dense switch runs its program, and a sparse one sorts its results.
#include "t.inc"
int program[16] = {10, 13, 11, 17, 12, 15, 10, 14, 16, 13, 18, 11, 12, 19, 15, 17};
int weight(int code) {
  switch (code) {
    case 1: return 3;
    case 8, 9: return 5;
    case 27: return 7;
    case 64: return 11;
    case 125: return 13;
    case 216: return 17;
    case 343: return 19;
    case 512: return 23;
    case 729: return 29;
    case 1000: return 31;
  }
  return 1;
}
public int main() {
  int a = 1, b = 2, total;
  for (int round = 0; round < 2000000; round++) {
    for (int at = 0; at < sizeof(program); at++) {
      switch (program[at]) {
        case 10: a += b;
        case 11: b ^= a >>> 3;
        case 12: a *= 5;
        case 13: b -= round;
        case 14: a = ~a;
        case 15: b += a & 255;
        case 16: a |= 1;
        case 17: total += weight(a & 1023);
        case 18: b <<= 1;
        default: total++;
      }
    }
  }
  printnums(a, b, total);
  return 0;
}
