// parseInt reads "-0.5" as far as "-0", and keeps its sign.
var result = 1 / parseInt(-0.5), expected = -Infinity;
if (result !== expected) throw new Error("wrong result: expected " + expected + ", got " + result);
