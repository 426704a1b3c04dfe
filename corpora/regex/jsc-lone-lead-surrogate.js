// A lone lead surrogate before U+FFFF.
var r = /\u{d83d}/u; var m = r.exec("\ud83d\uffff"), got = JSON.stringify(m && [m.index, ...m]), want = JSON.stringify([0,"\ud83d"]); if (got !== want) throw new Error("wrong result: expected " + want + ", got " + got);
