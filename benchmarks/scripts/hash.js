"use strict";
// A string hash with a mixing step, and a table of how its buckets fill.
class Mixer {
  constructor(seed) {
    this.seed = seed;
    this.count = 0;
  }
  mix(state, factor) {
    this.count++;
    const aligned = state & -4;
    return (aligned * factor) | 0;
  }
}
function codes(text) {
  return [...text].map((letter) => letter.charCodeAt(0));
}
const mixer = new Mixer(2147483647);
const buckets = new Array(8).fill(0);
let last = 0;
for (let round = 0; round < 300; round++) {
  for (const code of codes("ab")) last = mixer.mix(mixer.seed - (code & 1), 2147483645);
  buckets[round % buckets.length]++;
}
console.log(`buckets ${buckets.join("/")}`);
for (const [key, value] of Object.entries({ last, count: mixer.count })) console.log(key, value);
