// Arrays: a product of matrices whose rows are typed arrays.
function matrix(size, seed) {
  const rows = [];
  for (let i = 0; i < size; i++) {
    rows.push(new Float64Array(size));
    for (let j = 0; j < size; j++) rows[i][j] = (i * seed + j) % 7 - 2.5;
  }
  return rows;
}
function multiply(a, b, c) {
  for (let i = 0; i < a.length; i++) {
    for (let j = 0; j < a.length; j++) {
      let sum = 0;
      for (let k = 0; k < a.length; k++) sum += a[i][k] * b[k][j];
      c[i][j] = sum;
    }
  }
}
const a = matrix(120, 3), b = matrix(120, 5), c = matrix(120, 0);
function run() {
  multiply(a, b, c);
  return c[17][99];
}
