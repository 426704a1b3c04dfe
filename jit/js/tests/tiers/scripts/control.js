// Exceptions through inlined frames and built-ins, finalizers, and loops that change type.
function inner(i, x) { if (i % 37 == 36) throw new RangeError("r" + i); return x + 1; }
function middle(i, x) { const kept = [i, x > 3]; try { return inner(i, x) + kept[0]; } finally { log += kept[1] ? 1 : 2; } }
let log = 0, total = 0;
outer: for (let i = 0; i < 200; i++) {
  try { total += middle(i, i < 150 ? i : i + 0.5); } catch (e) { total += e.message.length; continue outer; } finally { log++; }
  switch (i % 4) { case 0: total ^= 1; case 1: break; default: for (let j = 0; ; j++) if (j > 1) continue outer; }
}
print(total, log);
let grown = 1, flag = false;
for (let i = 0; i < 120; i++) { grown = i == 100 ? "s" + grown : i > 100 ? grown : grown * 2; flag = !flag; }
print(grown, flag);
const closures = [];
for (let i = 0; i < 70; i++) closures.push(() => i++);
print(closures.reduce((sum, f) => sum + f() + f(), 0));
let thrown = 0;
for (let i = 0; i < 70; i++) try { thrown += { valueOf() { if (i & 1) null.x; return i; } } * 1; late; } catch (e) { thrown += e instanceof TypeError ? 1000 : 1; }
let late;
const fib = n => n < 2 ? n : fib(n - 1) + fib(n - 2), first = (a, b) => b === undefined ? a : b;
print(thrown, fib(12), first(1), first(1, 2, 3), first.bind(null, 4)());
// Prints:
// 38932.5 404
// s1.2676506002282294e+30 false
// 4900
// 36225 144 1 2 4
