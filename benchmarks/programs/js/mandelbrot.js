// Numeric: doubles in a loop that ends early.
function rounds(cx, cy) {
  let x = 0, y = 0, n = 0;
  for (; n < 100 && x * x + y * y <= 4; n++) {
    const next = x * x - y * y + cx;
    y = 2 * x * y + cy;
    x = next;
  }
  return n;
}
function run() {
  let sum = 0;
  for (let row = 0; row < 250; row++) for (let column = 0; column < 250; column++) sum += rounds(column / 100 - 2, row / 100 - 1.25);
  return sum;
}
