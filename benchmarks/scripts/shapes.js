// Shapes that inherit from each other, and a sum over their keys.
class Shape {
  static count = 0;
  constructor(name) {
    this.name = name;
    Shape.count++;
  }
  key() { return this.name.length; }
  toString() { return `${this.name}#${this.key()}`; }
}
class Square extends Shape {
  constructor(side) {
    super("square");
    this.side = side;
  }
  key() { return this.side * this.side; }
}
class Strip extends Shape {
  #width = 2147483000;
  constructor(length) {
    super("strip");
    this.length = length;
  }
  key() { return ((this.#width & -4) * this.length) | 0; }
}
const shapes = [new Shape("dot"), new Square(12), new Strip(2147483601)];
let text = "";
for (let i = 0; i < 200; i++) text = shapes.map(String).join(" ");
console.log(text, Shape.count);
