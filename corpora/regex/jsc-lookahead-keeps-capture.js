// A lookahead's capture outlives a failed attempt.
var r = /(?=(b)*)a/; var m = r.exec("ba"), got = JSON.stringify(m && [m.index, ...m]), want = JSON.stringify([1,"a",null]); if (got !== want) throw new Error("wrong result: expected " + want + ", got " + got);
