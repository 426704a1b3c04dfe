var print = typeof print === "function" ? print : console.log;
function show(v) {
  if (typeof v === "string") return '"' + v + '"';
  if (Array.isArray(v)) return "[" + v.map(show).join() + "]";
  return Object.is(v, -0) ? "-0" : Object(v) === v ? typeof v : "" + v;
}
function check(label, f, rounds, vectors) {
  for (let round = 1; round <= rounds; round++) {
    for (let i = 0; i < vectors.length; i++) {
      let result;
      try {
        result = f.apply(undefined, vectors[i]);
      } catch (e) {
        result = ["threw", e instanceof Error ? e.name : e];
      }
      if (round === rounds) label += " " + show(result);
    }
  }
  print(label);
}
