// Scrambles a block of words, and takes two checksums of it.
var words = new Int32Array(16);
var bytes = new Uint8Array(16);
function fill(seed) {
  for (var i = 0; i < words.length; i++) words[i] = seed - i * 977;
}
function scramble(key) {
  for (var i = 0; i < words.length; i++) {
    var word = words[i];
    words[i] = ((word & -8) * key) ^ i;
    bytes[i] = word >>> 24;
  }
}
function checksum(array) {
  var sum = 0;
  var i = array.length;
  while (i--) sum = (sum + array[i]) % 65521;
  return sum;
}
var rounds = 0;
do {
  fill(2147480000);
  scramble(2147483629);
} while (++rounds < 120);
print(checksum(bytes));
print(checksum(words));
