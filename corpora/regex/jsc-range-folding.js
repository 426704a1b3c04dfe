// A range under flags `i` and `u` misses the Kelvin sign.
var r = /[a-\u0100]/iu; var m = r.exec("\u212a"), got = JSON.stringify(m && [m.index, ...m]), want = JSON.stringify([0,"\u212a"]); if (got !== want) throw new Error("wrong result: expected " + want + ", got " + got);
