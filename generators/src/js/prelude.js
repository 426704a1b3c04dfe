var print = typeof print === "function" ? print : console.log;
function show(v) {
  if (typeof v === "number") return v === 0 && 1 / v < 0 ? "-0" : "" + v;
  if (typeof v === "string") return '"' + v + '"';
  if (Object(v) !== v) return "" + v;
  if (!Array.isArray(v)) return typeof v;
  let text = "[";
  for (let i = 0; i < v.length; i++) text += (i ? "," : "") + (i in v ? show(v[i]) : "");
  return text + "]";
}
function same(a, b) {
  if (!Array.isArray(a) || !Array.isArray(b)) return show(a) === show(b);
  if (a.length !== b.length) return false;
  for (let i = a.length; i--; ) {
    const x = a[i], y = b[i];
    if (x === y ? x === 0 && 1 / x !== 1 / y : (x === x || y === y) && !same(x, y)) return false;
  }
  return true;
}
// For each vector, prints the latest result that differs from the first round's, or else the last.
// So a wrong result shows even if the code that gave it was thrown away before the last round.
function check(label, f, rounds, vectors) {
  const first = vectors.slice(), shown = vectors.slice().fill("");
  for (let round = 1; round <= rounds; round++) {
    for (let i = 0; i < vectors.length; i++) {
      let result;
      try {
        result = f.apply(undefined, vectors[i]);
      } catch (e) {
        result = ["threw", e instanceof Error ? e.name : e];
      }
      if (round === 1) first[i] = result;
      if (round === rounds && !shown[i] || !same(result, first[i])) shown[i] = show(result);
    }
  }
  print(label + " " + shown.join(" "));
}
