// 0 * -2 is -0, which Object.is tells from 0.
// It shows with --ion-warmup-threshold=10 --ion-offthread-compile=off.
function f(b) { return Object.is(0 * b, 0); }
for (let i = 0; i < 200; i++) f(4);
if (f(-2)) throw new Error("wrong result");
