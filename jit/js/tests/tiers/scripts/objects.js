// Shapes, prototypes and accessors change under warm caches.
function Point(x, y) { this.x = x; this.y = y; }
Point.prototype.scale = 2;
Point.prototype.size = function () { return (this.x + this.y) * this.scale; };
const read = o => o.size() + (o.extra ?? 0) + o["x" + ""], seen = [];
const changes = [
  p => 0, p => Point.prototype.scale = 3, p => p.scale = 5, p => delete p.y, p => Object.prototype.extra = 100,
  p => Object.setPrototypeOf(p, { get scale() { return this.x; }, size: Point.prototype.size }),
  p => Point.prototype = { size() { return -1; } }, p => { Object.freeze(p); p.x = 9; },
];
for (let c = 0; c < changes.length; c++) {
  let sum = 0, p;
  for (let i = 0; i < 12; i++) sum += read(p = new Point(i, 1));
  changes[c](p);
  seen.push(sum, read(p));
}
print(seen.join());
let list = null;
for (let i = 0; i < 60; i++) list = { next: list, text: "n" + i, get twice() { return 2 * i; }, f: () => i };
let text = "";
for (let node = list; node; node = node.next) if (node.twice % 7 == 0) text += node.text + node.f() + typeof node;
print(text, Object.keys({ b: 1, 2: 1, a: 1, 1: 1 }));
// Prints:
// 222,35,222,47,300,71,300,NaN,300,147,1500,243,1500,147,1254,110
// n5656objectn4949objectn4242objectn3535objectn2828objectn2121objectn1414objectn77objectn00object 1,2,b,a
