// A pipeline of generators.
function* range(from, to) {
  for (let i = from; i < to; i++) yield i;
}
function* map(items, change) {
  for (const item of items) yield change(item);
}
function* filter(items, keep) {
  for (const item of items) if (keep(item)) yield item;
}
function below(position) {
  const origin = -2147483648;
  const moved = origin + (position % 3) + -3;
  return (moved + 0.5) | 0;
}
const seen = new Set();
const odd = filter(range(0, 600), (n) => n % 2 === 1);
for (const value of map(odd, below)) seen.add(value);
const sorted = Array.from(seen).sort((a, b) => a - b);
const [least, ...others] = sorted;
console.log(`least ${least}`);
console.log(`others ${others.length}`);
