function f(a) { return Number.isInteger(a.codePointAt()); }
for (let i = 0; i < 100000; i++) f("-1");
if (f("")) throw new Error("wrong result: expected false, got true");
