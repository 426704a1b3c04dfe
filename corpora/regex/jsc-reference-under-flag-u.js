// A back-reference under flag `u` on a 16-bit subject.
var r = /(a)\1a/u; var m = r.exec("\u0100aaa"), got = JSON.stringify(m && [m.index, ...m]), want = JSON.stringify([1,"aaa","a"]); if (got !== want) throw new Error("wrong result: expected " + want + ", got " + got);
