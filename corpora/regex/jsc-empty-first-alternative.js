var r = /^(?:|a)/; var m = r.exec(""), got = JSON.stringify(m && [m.index, ...m]), want = JSON.stringify([0,""]); if (got !== want) throw new Error("wrong result: expected " + want + ", got " + got);
