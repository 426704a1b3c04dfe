// A group with `^` in it keeps a capture of another alternative.
var r = /a|a(^|)/; var m = r.exec("ba"), got = JSON.stringify(m && [m.index, ...m]), want = JSON.stringify([1,"a",null]); if (got !== want) throw new Error("wrong result: expected " + want + ", got " + got);
