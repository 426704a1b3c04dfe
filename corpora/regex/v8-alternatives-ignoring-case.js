// Alternatives under flag `i` that differ only by folding.
var r = /\xc5|\u212b|\u212b/i; var m = r.exec("\u212b"), got = JSON.stringify(m && [m.index, ...m]), want = JSON.stringify([0,"\u212b"]); if (got !== want) throw new Error("wrong result: expected " + want + ", got " + got);
