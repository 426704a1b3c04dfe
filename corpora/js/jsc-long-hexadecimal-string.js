var $lines = [
  "-2126163312",
];
var $seen = 0, print = function (a, b, c, d, e, f) {
  var values = [a, b, c, d, e, f];
  while (values.length > 1 && values[values.length - 1] === undefined) values.pop();
  values.map(String).join(" ").split("\n").forEach(function (line) {
    if (line !== $lines[$seen++]) throw new Error("wrong result: expected " + $lines[$seen - 1] + ", got " + line);
  });
};
print("0x1f2147481455295" | 0);
;if ($seen !== $lines.length) throw new Error("wrong result: it printed only " + $seen + " lines");
;
function $round() {
var $lines = [
  "-2126163312",
];
var $seen = 0, print = function (a, b, c, d, e, f) {
  var values = [a, b, c, d, e, f];
  while (values.length > 1 && values[values.length - 1] === undefined) values.pop();
  values.map(String).join(" ").split("\n").forEach(function (line) {
    if (line !== $lines[$seen++]) throw new Error("wrong result: expected " + $lines[$seen - 1] + ", got " + line);
  });
};
print("0x1f2147481455295" | 0);
;if ($seen !== $lines.length) throw new Error("wrong result: it printed only " + $seen + " lines");
}
for (let i = 0; i < 150; i++) $round();
