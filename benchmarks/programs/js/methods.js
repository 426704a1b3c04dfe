// Properties: inherited methods of three classes at one call.
function Square(side) { this.side = side; }
function Oblong(width, height) { this.width = width; this.height = height; }
function Frame(inner) { this.inner = inner; }
Square.prototype.area = function () { return this.side * this.side; };
Oblong.prototype.area = function () { return this.width * this.height; };
Frame.prototype.area = function () { return this.inner.area() + 4; };
const figures = [];
for (let i = 1; i <= 100; i++) figures.push(new Square(i), new Oblong(i, 3), new Frame(new Square(i)));
function run() {
  let sum = 0;
  for (let round = 0; round < 3000; round++) for (let i = 0; i < figures.length; i++) sum = sum + figures[i].area() & 0xfffffff;
  return sum;
}
