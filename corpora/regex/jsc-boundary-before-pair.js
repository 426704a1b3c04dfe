// `\b` before a surrogate pair moves the position.
var r = /\b/u; var m = r.exec("\ud83d\ude00a"), got = JSON.stringify(m && [m.index, ...m]), want = JSON.stringify([2,""]); if (got !== want) throw new Error("wrong result: expected " + want + ", got " + got);
