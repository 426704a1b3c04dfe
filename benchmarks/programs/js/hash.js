// Numeric: int32 arithmetic that overflows and is truncated.
function run() {
  let state = 1, sum = 0;
  for (let i = 0; i < 2000000; i++) {
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
    sum = sum * 31 + Math.imul(state, i) % 1000 | 0;
  }
  return sum;
}
