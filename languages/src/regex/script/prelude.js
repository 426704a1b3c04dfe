// Regular expressions for tierdiff. Each search is [method, subject, lastIndex], and prints a line.
var say = typeof print === "function" ? print : console.log, line = 0;
function check(source, flags, searches, probe) {
  var r = null;
  try { r = new RegExp(source, flags); } catch (error) { if (error.name !== "SyntaxError") throw error; }
  // Whatever its flags say, SpiderMonkey interprets a pattern's first search.
  if (r && searches.length) result(r, ...searches[0]);
  for (var search of searches) say(++line + ": " + (r ? ascii(JSON.stringify(result(r, ...search))) : "SyntaxError"));
  if (r && probe >= 0 && typeof $tierdiff === "object") $tierdiff.ran[2 * probe + ($tierdiff.inTier(r) === true)] = 1;
}
function result(r, method, subject, lastIndex) {
  r.lastIndex = lastIndex;
  var m = r[method](subject);
  if (m && m !== true) m = [m.index].concat(m, m.groups ? Object.values(m.groups) : [], m.indices || []);
  return r.global || r.sticky ? [m, r.lastIndex] : m;
}
function ascii(text) {
  for (var i = 0; i < text.length; i++) {
    var unit = text.charCodeAt(i);
    if (unit > 126) text = text.slice(0, i) + "\\u" + (0x10000 + unit).toString(16).slice(1) + text.slice(i + 1);
  }
  return text;
}
