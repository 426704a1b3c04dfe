// A lazy back-reference does not match once.
var r = /(a)\1??b/; var m = r.exec("aab"), got = JSON.stringify(m && [m.index, ...m]), want = JSON.stringify([0,"aab","a"]); if (got !== want) throw new Error("wrong result: expected " + want + ", got " + got);
