// A counted group that may be only a lookahead.
var r = /a(?:a|(?=a)){2}/; var m = r.exec("aa"), got = JSON.stringify(m && [m.index, ...m]), want = JSON.stringify([0,"aa"]); if (got !== want) throw new Error("wrong result: expected " + want + ", got " + got);
