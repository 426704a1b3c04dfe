// An empty iteration of a counted group leaves its capture.
var r = /(a?){0,2}a/; var m = r.exec("ab"), got = JSON.stringify(m && [m.index, ...m]), want = JSON.stringify([0,"a",null]); if (got !== want) throw new Error("wrong result: expected " + want + ", got " + got);
