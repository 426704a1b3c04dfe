// Holes, ends, and the conversions of typed arrays.
function sum(array, end) { let s = 0; for (let i = 0; i < end; i++) s += array[i] ?? 1000; return s; }
const dense = [];
for (let i = 0; i < 100; i++) dense.push(i);
print(sum(dense, 100), sum(dense, 200), sum([1, , 3], 3), (Array.prototype[1] = 50, sum([1, , 3], 3)), (Array.prototype.length = 0));
while (dense.length > 2) dense[0] += dense.pop();
dense[4000000000] = 1;
print(dense[0], dense.length, (dense.length = 1, dense[4000000000]));
const types = [Int8Array, Uint8Array, Uint8ClampedArray, Int16Array, Uint16Array, Int32Array, Uint32Array, Float32Array, Float64Array];
for (let t = 0; t < types.length; t++) {
  const array = new types[t](44).subarray(2);
  for (let i = 0; i < 30; i++) array[i] = i * 4099 - 9000;
  for (let i = 30; i < 45; i++) array[i / 1] = (i - 35) * 50.5;
  print(sum(array, array.length + 1));
}
const bits = new Uint32Array([0xffffffff, 0xffffffff]), nan = new Float64Array(bits.buffer);
let count = 0;
for (let i = 0; i < 80; i++) count += typeof [nan[0]][0] === "number";
print(count, [..."a\ud83d\ude00", ...[1, , 2]].length, [3, 10, 2].sort((a, b) => a - b), "a-b".replace(/(\w)-(\w)/, "$2$1"));
// Prints:
// 4950 104950 1004 54 0
// 4949 4000000001 undefined
// 1152
// 6016
// 8897
// 72576
// 1317760
// 1514368
// 34361252736
// 1514368
// 1514368
// 80 5 2,3,10 ba
