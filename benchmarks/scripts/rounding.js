// Rounds the sums of pairs, as a fixed-point library might.
const HALF = 0.5;
const limits = { low: -2147483648, high: 2147483647 };
function clamp(x, low, high) {
  return x < low ? low : x > high ? high : x;
}
function roundSum(left, right) {
  if (typeof left !== "number") throw new TypeError("not a number");
  const sum = left + right;
  return (sum + 0.5) | 0;
}
const pairs = [[1, 2], [limits.low, -1], [40, 2], [7, -9]];
const results = [];
let errors = 0;
for (let pass = 0; pass < 100; pass++) {
  for (let i = 0; i < pairs.length; i++) {
    try {
      results[i] = roundSum(pairs[i][0], clamp(pairs[i][1], -100, 100));
    } catch (error) {
      errors++;
    }
  }
}
print(results.join(", "));
print("errors: " + errors + ", half: " + HALF);
