// `^.*` matches after `lastIndex`.
var r = /^.*a.*/gs; r.lastIndex = 1; var m = r.exec("aa"), got = JSON.stringify([m && [m.index, ...m], r.lastIndex]), want = JSON.stringify([null,0]); if (got !== want) throw new Error("wrong result: expected " + want + ", got " + got);
