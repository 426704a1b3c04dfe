// The product passes 2^53 and is rounded, so it is not the product of 32-bit integers.
function f(a, b) { return ((a & -4) * b) | 0; }
var result, expected = -2147483648;
for (var i = 0; i < 100000; i++) result = f(2147483647 - i % 2, 2147483645);
if (result !== expected) throw new Error("wrong result: expected " + expected + ", got " + result);
