var r = /K/i; var m = r.exec("\u212a"), got = JSON.stringify(m && [m.index, ...m]), want = JSON.stringify(null); if (got !== want) throw new Error("wrong result: expected " + want + ", got " + got);
