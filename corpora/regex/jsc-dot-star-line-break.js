// `.*` at both ends of what can match a line break.
var r = /.*\W.*/; var m = r.exec(" \n"), got = JSON.stringify(m && [m.index, ...m]), want = JSON.stringify([0," \n"]); if (got !== want) throw new Error("wrong result: expected " + want + ", got " + got);
