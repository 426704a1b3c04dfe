var print = typeof print === "function" ? print : console.log;
function show(v) {
  if (typeof v === "string") return '"' + v + '"';
  if (Array.isArray(v)) return "[" + v.map(show).join() + "]";
  return Object.is(v, -0) ? "-0" : Object(v) === v ? typeof v : "" + v;
}
// For each vector, prints the latest result that differs from the first round's, or else the last.
// So a wrong result shows even if the code that gave it was thrown away before the last round.
function check(label, f, rounds, vectors) {
  const first = vectors.map(() => ""), shown = vectors.map(() => "");
  for (let round = 1; round <= rounds; round++) {
    for (let i = 0; i < vectors.length; i++) {
      let result;
      try {
        result = f.apply(undefined, vectors[i]);
      } catch (e) {
        result = ["threw", e instanceof Error ? e.name : e];
      }
      const text = "" + result;
      if (round === 1) first[i] = text;
      if (text !== first[i] || round === rounds && !shown[i]) shown[i] = show(result);
    }
  }
  print(label + " " + shown.join(" "));
}
