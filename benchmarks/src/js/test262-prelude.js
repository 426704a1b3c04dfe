// What test262's harness gives every test, written inside the subset.
function Test262Error(message) {
  this.message = message || "";
}
Test262Error.prototype.toString = function () {
  return "Test262Error: " + this.message;
};
Test262Error.thrower = function (message) {
  throw new Test262Error(message);
};

function $DONOTEVALUATE() {
  throw new Test262Error("this test must not run");
}

function assert(holds, message) {
  if (holds !== true) throw new Test262Error(message);
}
assert.sameValue = function (actual, expected, message) {
  assert(Object.is(actual, expected), message);
};
assert.notSameValue = function (actual, unexpected, message) {
  assert(!Object.is(actual, unexpected), message);
};
assert.throws = function (type, action, message) {
  assert(typeof action === "function", message);
  try {
    action();
  } catch (error) {
    return assert(typeof error === "object" && error !== null && error.constructor === type, message);
  }
  throw new Test262Error(message);
};

function compareArray(left, right) {
  var same = left.length === right.length;
  for (var i = 0; same && i < left.length; i++) same = Object.is(left[i], right[i]);
  return same;
}
assert.compareArray = function (actual, expected, message) {
  assert(Object(actual) === actual && Object(expected) === expected && compareArray(actual, expected), message);
};
