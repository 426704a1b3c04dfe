// Arrays: an insertion sort of a plain array.
function sort(values) {
  for (let i = 1; i < values.length; i++) {
    const value = values[i];
    let j = i;
    for (; j > 0 && values[j - 1] > value; j--) values[j] = values[j - 1];
    values[j] = value;
  }
}
function run() {
  const values = [];
  for (let i = 0; i < 3000; i++) values.push(i * 7919 % 10007);
  sort(values);
  return values[1500];
}
