// A back-reference that fails at a surrogate pair moves the position.
var r = /(a)\1?/u; var m = r.exec("a\ud83d\ude00"), got = JSON.stringify(m && [m.index, ...m]), want = JSON.stringify([0,"a","a"]); if (got !== want) throw new Error("wrong result: expected " + want + ", got " + got);
