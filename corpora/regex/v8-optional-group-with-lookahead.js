// An optional group that starts with a lookahead is passed over.
var r = /((?=b)b)?aa/; var m = r.exec("baa"), got = JSON.stringify(m && [m.index, ...m]), want = JSON.stringify([0,"baa","b"]); if (got !== want) throw new Error("wrong result: expected " + want + ", got " + got);
