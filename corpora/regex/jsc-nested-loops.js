// Backtracking into a group loop inside another.
var r = /(?:(?:a)+){2,}a/; var m = r.exec("aaab"), got = JSON.stringify(m && [m.index, ...m]), want = JSON.stringify([0,"aaa"]); if (got !== want) throw new Error("wrong result: expected " + want + ", got " + got);
