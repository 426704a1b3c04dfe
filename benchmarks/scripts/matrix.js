// Powers of a small matrix, in wrapping arithmetic.
function zero(size) {
  var rows = [];
  for (var i = 0; i < size; i++) rows.push([0, 0]);
  return rows;
}
function product(x, y) {
  return ((x & -2) * y) | 0;
}
function multiply(a, b) {
  var c = zero(2);
  for (var i = 0; i < 2; i++)
    for (var j = 0; j < 2; j++)
      for (var k = 0; k < 2; k++) c[i][j] = (c[i][j] + product(a[i][k], b[k][j])) | 0;
  return c;
}
function trace(m) {
  return m[0][0] + m[1][1];
}
var base = [[1987654321, 3], [5, 1876543219]];
var square;
outer: for (var n = 0; ; n++) {
  square = multiply(base, base);
  if (n === 150) break outer;
}
print("trace", trace(square));
print("corner", square[0][1]);
