// Arrays: stores to a typed array, with a stride.
const crossed = new Uint8Array(1000000);
function run() {
  for (let i = 0; i < crossed.length; i++) crossed[i] = 0;
  let count = 0;
  for (let i = 2; i < crossed.length; i++) {
    if (crossed[i]) continue;
    count++;
    for (let j = 2 * i; j < crossed.length; j += i) crossed[j] = 1;
  }
  return count;
}
