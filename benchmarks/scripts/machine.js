// A stack machine with one instruction that scales.
var handlers = {
  push: function (stack, operand) { stack.push(operand); },
  drop: function (stack) { stack.pop(); },
  add: function (stack) { stack.push(stack.pop() + stack.pop()); },
  scale: function (stack, operand) { stack.push(scale(stack.pop(), operand)); },
};
function scale(value, factor) {
  return ((value & -16) * factor) >> 0;
}
function run(program) {
  var stack = [];
  for (var pc = 0; pc < program.length; pc += 2) {
    switch (program[pc]) {
      case "halt": return stack;
      default: handlers[program[pc]](stack, program[pc + 1]);
    }
  }
  return stack;
}
var program = ["push", 5, "drop", 0, "push", 2000000000, "push", 1234567, "add", 0, "scale", 1999999973, "halt", 0];
var top;
for (var i = 0; i < 200; i++) top = run(program)[0];
print("top", top);
