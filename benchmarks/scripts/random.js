// A linear congruential generator, and some statistics of it.
function Generator(seed) {
  this.state = seed;
}
Generator.prototype.next = function () {
  this.state = step(this.state, 1103515245);
  return this.state;
};
function step(state, multiplier) {
  var even = state & -2;
  return (even * multiplier + 12345) | 0;
}
function mean(values) {
  var sum = 0;
  for (var i = 0; i < values.length; i++) sum += values[i];
  return sum / values.length;
}
var generator = new Generator(2000000011);
var samples = [];
var negative = 0;
for (var n = 0; n < 400; n++) {
  var value = generator.next();
  if (value < 0) negative++;
  else samples.push(value % 100);
}
print("negative", negative);
print("mean", Math.round(mean(samples)));
