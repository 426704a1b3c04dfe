// Each operator is warmed on one kind of number, and then meets every other.
const values = [1, 7, -3, 0, -0, 2147483647, -2147483648, 0.5, -0.5, 2.5, 4294967295, 2 * 2147483648 * 4294967296 + 8192, NaN, -Infinity, true, null, undefined, "12"];
const operators = [
  (a, b) => a + b, (a, b) => a - b, (a, b) => a * b, (a, b) => a / b, (a, b) => a % b, (a, b) => a >>> b, (a, b) => a << b ^ ~a,
  (a, b) => (a * b | 0) + (a + b | 0) + (a * 31 - b >>> 0), (a, b) => a < b, (a, b) => a >= b, (a, b) => a == b, (a, b) => a !== b,
  (a, b) => -a + b++ * --a, (a, b) => !a + (b ? 1 : 2), (a, b) => Math.min(a, b, 5), (a, b) => Math.max(a, b), (a, b) => Math.imul(a, b) + Math.clz32(a),
  (a, b) => Math.round(a) + Math.abs(b), (a, b) => Math.floor(a / b), (a, b) => Math.ceil(a) * Math.trunc(b), (a, b) => Math.fround(Math.sqrt(a) + b),
];
function hash(sum, value) {
  const text = Object.is(value, -0) ? "-0" : "" + value;
  for (let i = 0; i < text.length; i++) sum = sum * 31 + text.charCodeAt(i) | 0;
  return sum;
}
print(operators.map(operator => {
  let sum = 0;
  for (let i = 1; i < 20; i++) sum = hash(sum, operator(6 * i, 3));
  for (let i = 0; i < values.length; i++) for (let j = 0; j < values.length; j++) sum = hash(sum, operator(values[i], values[j]));
  return sum;
}).join(" "));
// Prints:
// 946120865 1909207055 116097827 -1300810676 -1413531948 1497942301 -1618790942 625615938 1490228139 -2050205758 -399058258 -1353223285 722386082 -1357742753 -1166544432 -1505604085 -1448357611 -757629981 -983781775 2102407165 -8584183
