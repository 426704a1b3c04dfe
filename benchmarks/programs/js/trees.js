// Properties: allocation, recursion and collection.
function tree(depth) {
  return depth === 0 ? { left: null, right: null } : { left: tree(depth - 1), right: tree(depth - 1) };
}
function count(node) {
  return node.left === null ? 1 : 1 + count(node.left) + count(node.right);
}
function run() {
  let sum = 0;
  for (let i = 0; i < 200; i++) sum += count(tree(10));
  return sum;
}
