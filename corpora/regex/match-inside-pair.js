// An empty match inside a surrogate pair.
var r = /(?!\u{1f600})/u; var m = r.exec("\ud83d\ude00"), got = JSON.stringify(m && [m.index, ...m]), want = JSON.stringify([2,""]); if (got !== want) throw new Error("wrong result: expected " + want + ", got " + got);
