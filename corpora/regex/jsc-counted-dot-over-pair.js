// A counted `.` over a surrogate pair skips a start.
var r = /.{2}a/u; var m = r.exec("a\ud83d\ude00ba"), got = JSON.stringify(m && [m.index, ...m]), want = JSON.stringify([1,"\ud83d\ude00ba"]); if (got !== want) throw new Error("wrong result: expected " + want + ", got " + got);
