// fill reads the length before it converts its start, and so stores to both elements.
var array = [1, 2];
array.fill(7, { valueOf() { array.pop(); return 0; } });
var result = array.join(), expected = "7,7";
if (result !== expected) throw new Error("wrong result: expected " + expected + ", got " + result);
