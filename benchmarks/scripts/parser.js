// Evaluates expressions in prefix notation.
function evaluate(tokens) {
  let at = 0;
  function next() {
    const token = tokens[at++];
    if (typeof token === "number") return token;
    const left = next();
    if (token === "neg") return -left;
    const right = next();
    if (token === "max") return Math.max(left, right);
    if (token === "round+") return roundedSum(left, right);
    throw new SyntaxError("unknown operator " + token);
  }
  return next();
}
function roundedSum(a, b) {
  return (a + b + 0.5) >> 0;
}
const programs = [["max", 1, "neg", 4], ["round+", -2147483647, "neg", 9], ["?", 1, 2]];
let report;
for (let round = 0; round < 150; round++) {
  report = [];
  programs.forEach(function (program) {
    try { report.push(evaluate(program)); } catch (error) { report.push(error.name); }
  });
}
print(report.join(" | "));
