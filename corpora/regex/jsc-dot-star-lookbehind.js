// `.*` at both ends lets a lookbehind into a surrogate pair.
var r = /.*(?<=\u{d83d}).*/u; var m = r.exec("\ud83d\ude00"), got = JSON.stringify(m && [m.index, ...m]), want = JSON.stringify(null); if (got !== want) throw new Error("wrong result: expected " + want + ", got " + got);
