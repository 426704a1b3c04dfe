var r = /\u212a/i; var m = r.exec("k"), got = JSON.stringify(m && [m.index, ...m]), want = JSON.stringify(null); if (got !== want) throw new Error("wrong result: expected " + want + ", got " + got);
