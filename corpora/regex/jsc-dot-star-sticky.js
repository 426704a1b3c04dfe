// `.*` at both ends under flag `y`.
var r = /.*a.*/y; var m = r.exec("ba"), got = JSON.stringify([m && [m.index, ...m], r.lastIndex]), want = JSON.stringify([[0,"ba"],2]); if (got !== want) throw new Error("wrong result: expected " + want + ", got " + got);
