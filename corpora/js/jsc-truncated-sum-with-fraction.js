// The inner sum leaves the range of 32-bit integers, and must not wrap before 0.5 is added.
function f(a, b) { return (a + b + 0.5) | 0; }
var result, expected = -2147483648;
for (var i = 0; i < 100000; i++) result = f(-2147483648 + i % 2, -1 - i % 2);
if (result !== expected) throw new Error("wrong result: expected " + expected + ", got " + result);
