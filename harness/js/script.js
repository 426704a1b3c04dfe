// The driver for scripts, each of which runs in a realm of its own. src/engine/script/driven.rs is
// the other end.

"use strict";

/**
 * @typedef {{never_optimize: string | null, never_inline: string | null, protectors: string[]}} Hooks
 * @typedef {{source: string, labels: string[], probe: string | null, importProbe: string | null,
 *   inlineProbe: string | null, hooks: Hooks}} Question
 * @typedef {"returned" | "stackExhausted" | "outOfMemory" | {thrown: string}} End
 * @typedef {(source: string) => any} Realm Runs a script, and gives its last value.
 */

const { means, attempt, compileProbe } = shell;

const MAX_LINES = 1 << 18;
const MAX_CHARACTERS = 1 << 24;
const STACK_EXHAUSTED = /call stack|stack overflow|too much recursion/i;
const OUT_OF_MEMORY =
  /out of memory|allocation (failed|size overflow)|invalid (string|typed array) length|too (big|large|long)/i;
const ERROR_TYPES = ["Eval", "Range", "Reference", "Syntax", "Type", "URI", "Internal", ""].map(
  (kind) => kind + "Error",
);
const PROBE_OF_ANY_FUNCTION = /\$inTier\([^(),]*, true\)/g;
const LONE_SURROGATE = /[\ud800-\udfff]/gu;

let nonce = 0;

// Realms

const isBare = typeof readline === "function";
const hasRealms =
  !isBare || typeof createGlobalObject === "function" || typeof newGlobal === "function";

/**
 * @param {string} source What is to run in it.
 * @returns {Realm} The driver's own, in a shell that cannot make another.
 */
function newRealm(source) {
  if (!hasRealms) return eval;
  if (!isBare) return newContext(source);
  if (typeof createGlobalObject === "function") {
    const global = createGlobalObject();
    return global.loadString.bind(global);
  }
  return newGlobal().evaluate;
}

/**
 * @param {string} source
 * @returns {Realm}
 */
function newContext(source) {
  const vm = require("vm");
  const mode = attempt(() => vm.constants.DONT_CONTEXTIFY);
  const plain = mode && attempt(() => vm.createContext(mode));
  const context = /** @type {object} */ (plain || vm.createContext(Object.create(null)));
  const realm = (/** @type {string} */ text) => vm.runInContext(text, context);
  if (!plain || process.versions.bun) realm(asConstants(source));
  return realm;
}

/**
 * Some contexts look up each global by a call that no compiler sees through. A lexical binding is
 * as quick there as anywhere, and means the same to a script that only uses the name.
 * @param {string} source
 * @returns {string} Declarations for the built-ins that it uses and cannot be assigning.
 */
function asConstants(source) {
  const uses = /(function\s*)?\b(Math|Object|Number|String|\w*Array)\b([.(])?/g;
  /** @type {Map<string, boolean>} */
  const isOnlyUsed = new Map();
  for (let use; (use = uses.exec(source)); ) {
    isOnlyUsed.set(use[2], isOnlyUsed.get(use[2]) !== false && !use[1] && Boolean(use[3]));
  }
  const global = Function("return this")();
  const names = Array.from(isOnlyUsed.keys()).filter((n) => isOnlyUsed.get(n) && n in global);
  return names.map((name) => `const ${name} = this.${name};`).join("");
}

/**
 * Gives a realm its means of output. It is compiled there, and so can use nothing of this file.
 * @param {(text: string) => void} emit
 * @param {() => void} quit
 * @param {string[]} errorTypes
 * @returns {unknown[]} The prototype of each type of error.
 */
function furnish(emit, quit, errorTypes) {
  const global = Function("return this")();
  const text = String;
  global.print = function print() {
    let line = "";
    for (let i = 0; i < arguments.length; i++) line += (i ? " " : "") + text(arguments[i]);
    emit(line);
  };
  const ignore = () => {};
  const log = global.print;
  global.console = { log, info: log, debug: log, warn: ignore, error: ignore, assert: ignore };
  // These two would take the driver's input, and its life.
  if ("readline" in global) global.readline = () => "";
  if ("quit" in global) global.quit = () => quit();
  return errorTypes.map((name) => global[name] && global[name].prototype);
}

/**
 * @param {string | null} expression In terms of `f`.
 * @returns {(f: unknown) => unknown} It does nothing if this build lacks the means.
 */
function hook(expression) {
  const compiled = compileProbe(expression);
  return (f) => attempt(compiled && (() => compiled(f)));
}

/** Tells which tier each probed function has ended in. src/js/probe.rs writes the probes. */
class Proof {
  /**
   * @param {Question} question
   * @param {Realm} realm
   */
  constructor({ labels, probe, importProbe, hooks }, realm) {
    this.labels = labels;
    /** @type {Map<number, boolean>} Whether a function was in the tier before any planned change. */
    this.early = new Map();
    const fromWithin = importProbe && attempt(() => realm(importProbe));
    const fromOutside = compileProbe(probe);
    this.canTell = Boolean(fromWithin || fromOutside);
    // It stands in for a function without a name, and is in the tier if the tier leaves no choice.
    const cold = fromOutside && realm(`(() => ${nonce})`);
    if (cold) cold();
    /** @type {Uint8Array} For each function, a mark for a call outside the tier, and one for inside. */
    this.ran = realm(`new Uint8Array(${2 * labels.length})`);
    realm("this").$tierdiff = {
      ran: this.ran,
      inTier: fromWithin || ((/** @type {unknown} */ f) => fromOutside && fromOutside(f || cold)),
      neverOptimize: hook(hooks.never_optimize),
      neverInline: hook(hooks.never_inline),
    };
  }

  /**
   * The first line that starts with a function's label ends its warm-up.
   * @param {string} line
   */
  notice(line) {
    const position = this.labels.indexOf(line.slice(0, line.indexOf(" ") >>> 0));
    if (position < 0 || this.early.has(position)) return;
    if (!this.ran[2 * position] && !this.ran[2 * position + 1]) return;
    this.early.set(position, this.ran[2 * position + 1] === 1);
    this.ran[2 * position] = 0;
  }

  /** @returns {{ran: number, proven: number, exited: number} | null} */
  counts() {
    const counts = { ran: 0, proven: 0, exited: 0 };
    this.labels.forEach((_, position) => {
      const [outside, inside] = this.ran.subarray(2 * position, 2 * position + 2);
      const early = this.early.get(position);
      counts.ran += early === undefined ? outside | inside : 1;
      counts.proven += early === undefined ? inside : Number(early);
      counts.exited += early ? outside : 0;
    });
    return this.canTell ? counts : null;
  }
}

/** One run of a script. */
class Run {
  /** @param {Question} question */
  constructor(question) {
    this.question = question;
    /** @type {string[]} */
    this.lines = [];
    this.characters = 0;
    /** @type {End | null} */
    this.end = null;
    this.realm = newRealm(question.source);
    this.proof = question.labels.length > 0 ? new Proof(question, this.realm) : null;
    const emit = (/** @type {string} */ text) => this.emit(text);
    /** @type {unknown[]} */
    this.errorTypes = this.realm(`(${furnish})`)(emit, () => this.stop("returned"), ERROR_TYPES);
  }

  /** @param {string} text */
  emit(text) {
    if (this.end) this.stop(this.end);
    for (const line of text.replace(LONE_SURROGATE, "\ufffd").split("\n")) {
      this.characters += line.length;
      if (this.lines.length === MAX_LINES || this.characters > MAX_CHARACTERS) {
        this.stop("outOfMemory");
      }
      this.lines.push(line);
      if (this.proof) this.proof.notice(line);
    }
  }

  /**
   * Ends the observation, and the script too unless it catches this.
   * @param {End} end
   */
  stop(end) {
    this.end = this.end || end;
    throw null;
  }

  /** @returns {string | null} Why the engine refuses the script, if it does. */
  perform() {
    const { inlineProbe, labels } = this.question;
    let { source } = this.question;
    if (labels.length > 0 && compileProbe(inlineProbe)) {
      source = source.replace(PROBE_OF_ANY_FUNCTION, `(${inlineProbe})`);
    }
    try {
      // Engines keep the code of a text that they have seen.
      this.realm(`${source}\n;void ${nonce++}`);
    } catch (error) {
      this.end = this.end || this.meaning(error);
      const isSyntax = attempt(() => Object(error).name === "SyntaxError");
      if (isSyntax && !attempt(() => new Function(source))) return String(error);
    }
    return null;
  }

  /**
   * @param {unknown} error
   * @returns {End}
   */
  meaning(error) {
    const isOf = (/** @type {unknown} */ type) =>
      type && attempt(() => Object.prototype.isPrototypeOf.call(type, Object(error)));
    const kind = ERROR_TYPES[this.errorTypes.findIndex(isOf)] || "value";
    const message = attempt(() => String(Object(error).message || error)) + "";
    // SpiderMonkey throws a bare string for want of memory.
    const mayBeTheEngines = kind !== "Error" && (kind !== "value" || error === "out of memory");
    return (mayBeTheEngines && exhaustion(message)) || { thrown: kind };
  }

  /** @returns {object} */
  answer() {
    // A watched script notes the message of each error that it catches.
    const watched = this.question.source.includes("$tierdiffCaught");
    const caught = Object.keys((watched && this.realm("this").$tierdiffCaught) || {});
    const end = caught.map(exhaustion).find(Boolean) || this.end || "returned";
    const isBroken = (/** @type {string} */ protector) => hook(protector)(null) === false;
    const spent = !hasRealms || this.question.hooks.protectors.some(isBroken);
    const functions = this.proof && this.proof.counts();
    return { finished: { lines: this.lines, end, functions, spent } };
  }
}

/**
 * @param {string} message
 * @returns {End | null} What ran out, if the error tells of that.
 */
function exhaustion(message) {
  if (STACK_EXHAUSTED.test(message)) return "stackExhausted";
  return OUT_OF_MEMORY.test(message) ? "outOfMemory" : null;
}

shell.serve((/** @type {Question} */ question, reply) => {
  const run = new Run(question);
  const refusal = run.perform();
  means.afterJobs(() => reply(refusal ? { unsupported: refusal } : run.answer()));
});
