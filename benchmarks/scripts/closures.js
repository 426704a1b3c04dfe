// Counters made by a factory, each with a way to read it.
const makeCounter = (start, read) => {
  let value = start;
  let reads = 0;
  return {
    reset() { value = start; },
    bump(by = 1) { value += by; return this; },
    get reads() { return reads; },
    read() { reads++; return read(value); },
  };
};
const plain = makeCounter(0, (x) => x);
const mirrored = makeCounter(-2147483648, (x) => (x * -1 + 0.5) >>> 0);
const log = [];
for (let i = 0; i < 250; i++) {
  plain.bump().bump(2);
  const entry = { i, plain: plain.read(), mirrored: mirrored.read() };
  if (i % 120 === 0) log.push(entry);
}
plain.reset();
log.forEach(({ i, ...rest }) => console.log(i, JSON.stringify(rest)));
console.log(plain.reads + mirrored.reads);
