// Numeric: remainders, branches and small calls.
function gcd(a, b) {
  while (b !== 0) {
    const rest = a % b;
    a = b;
    b = rest;
  }
  return a;
}
function steps(n) {
  let count = 0;
  for (; n !== 1; count++) n = n & 1 ? 3 * n + 1 : n >> 1;
  return count;
}
function run() {
  let sum = 0;
  for (let n = 1; n < 20000; n++) sum += gcd(5040, n) + steps(n);
  return sum;
}
