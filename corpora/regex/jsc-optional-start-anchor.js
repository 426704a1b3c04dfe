// An optional `^` anchors the whole pattern.
var r = /(?:^)?a/; var m = r.exec("ba"), got = JSON.stringify(m && [m.index, ...m]), want = JSON.stringify([1,"a"]); if (got !== want) throw new Error("wrong result: expected " + want + ", got " + got);
