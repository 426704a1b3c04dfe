// The driver for WebAssembly. src/wasm/shell/wire.rs is the other end.

"use strict";

/**
 * @typedef {number[]} Quarters A value's bits, the lowest 32 first. Those past its width mean nothing.
 * @typedef {string} Letters A letter for each type: "r" a reference, "n" a number or a vector.
 * @typedef {{kind: "probe"}
 *   | {kind: "logger", id: number, adapter: string, params: Letters}
 *   | {kind: "export", instance: number, name: string}} Link
 * @typedef {{op: "instantiate", bytes: string, links: Link[]}} Instantiation
 * @typedef {{op: "call", instance: number, name: string, adapter: string | null, params: Letters,
 *   args: Quarters[], results: Letters, checked: boolean}} Call
 * @typedef {{op: "global", instance: number, name: string | null, adapters: [string, string],
 *   results: Letters}} GlobalRead
 * @typedef {{op: "memory", instance: number, name: string | null}} MemoryRead
 * @typedef {Instantiation | Call | GlobalRead | MemoryRead} Step
 * @typedef {{probe: string | null, importProbe: string | null, importProbeReturns: boolean,
 *   maxHostCalls: number, steps: Step[]}} Question
 * @typedef {string | {values: Quarters[]} | {memory: [number, [number, string][]]}} Outcome
 * @typedef {(...args: unknown[]) => unknown} Callable
 */

const { means, attempt, compileProbe } = shell;

const PROBE_GLOBAL = "tierdiff.tiers";
const BLOCK_BYTES = 256;
const MAX_ADAPTERS = 1024;
const TWO_TO_THE_32 = 4294967296;

// Values. src/wasm/shell/adapter.rs says why and how they pass through adapters.

const memory = new WebAssembly.Memory({ initial: 1 });
const words = new Uint32Array(memory.buffer);
/** @type {Map<string, WebAssembly.Module>} */
const adapters = new Map();

/**
 * @param {string} adapter
 * @param {unknown} inner What the adapter imports.
 * @returns {Callable}
 */
function adapt(adapter, inner) {
  let module = adapters.get(adapter);
  if (!module) {
    if (adapters.size === MAX_ADAPTERS) adapters.clear();
    module = new WebAssembly.Module(means.fromBase64(adapter));
    adapters.set(adapter, module);
  }
  const imports = /** @type {WebAssembly.Imports} */ ({ driver: { memory, inner } });
  return /** @type {Callable} */ (new WebAssembly.Instance(module, imports).exports.adapted);
}

/**
 * Puts numbers where an adapter looks for them.
 * @param {Letters} types
 * @param {Quarters[]} values
 * @returns {(number | null)[]} The references. One of the host's is the number of its bits.
 */
function give(types, values) {
  values.forEach((quarters, position) => words.set(quarters, 4 * position));
  const references = values.filter((_, position) => types[position] === "r");
  return references.map(([low, high]) => low + high * TWO_TO_THE_32 || null);
}

/**
 * The values that an adapter has left.
 * @param {Letters} types
 * @param {unknown[]} references
 * @returns {Quarters[]}
 */
function take(types, references) {
  let taken = 0;
  return Array.from(types, (type, position) => {
    if (type !== "r") return Array.from(words.subarray(4 * position, 4 * position + 4));
    const reference = references[taken++];
    const bits = typeof reference === "number" ? reference : Number(reference !== null);
    return [bits >>> 0, (bits / TWO_TO_THE_32) >>> 0, 0, 0];
  });
}

/**
 * @param {unknown} returned What a wasm function gave, which is an array if it has several results.
 * @returns {unknown[]}
 */
function asList(returned) {
  return Array.isArray(returned) ? returned : [returned];
}

/**
 * @param {ArrayBuffer} buffer
 * @returns {[number, string][]} Each run of blocks that are not all zero, with its address.
 */
function nonzeroRuns(buffer) {
  const BLOCK_WORDS = BLOCK_BYTES / 4;
  const contents = new Int32Array(buffer);
  /** @type {[number, string][]} */
  const runs = [];
  let start = 0;
  for (let block = 0; block <= contents.length; block += BLOCK_WORDS) {
    const end = Math.min(block + BLOCK_WORDS, contents.length);
    let at = block;
    while (at < end && contents[at] === 0) at++;
    if (at < end) continue;
    if (start < block) {
      const bytes = new Uint8Array(buffer, 4 * start, 4 * (block - start));
      runs.push([4 * start, means.toBase64(bytes)]);
    }
    start = block + BLOCK_WORDS;
  }
  return runs;
}

// Scripts

const nonce = new Uint32Array(1);

/**
 * V8 does not compile the same bytes twice, so each module gets a custom section of its own.
 * @param {Uint8Array} module
 * @returns {Uint8Array<ArrayBuffer>}
 */
function withNonce(module) {
  nonce[0]++;
  // The section's id and size, and the length of its name.
  const section = [0, 1 + nonce.byteLength, 0, ...new Uint8Array(nonce.buffer)];
  const bytes = new Uint8Array(module.length + section.length);
  bytes.set(module);
  bytes.set(section, module.length);
  return bytes;
}

/**
 * @param {unknown} error
 * @param {Step} step
 * @returns {Outcome | null} Null if the engine refuses the step.
 */
function meaning(error, step) {
  const text = attempt(() => String(error)) + "";
  const instantiating = step.op === "instantiate";
  if (error instanceof WebAssembly.CompileError) return null;
  if (/call stack|stack overflow|too much recursion/i.test(text)) return "stackExhausted";
  if (/out of (executable )?memory/i.test(text)) return "outOfMemory";
  // Before bulk memory, a segment that did not fit was an error of linking.
  if (/out of bounds|segment/i.test(text)) return "trap";
  if (instantiating && /allocat|too (many|large|big)|couldn't create/i.test(text)) {
    return "outOfMemory";
  }
  if (error instanceof WebAssembly.RuntimeError) return "trap";
  if (error instanceof WebAssembly.LinkError) return "unlinkable";
  if (instantiating && error instanceof RangeError) return "outOfMemory";
  return /WebAssembly\.Exception/.test(Object.prototype.toString.call(error)) ? "trap" : null;
}

/** One run of a script. */
class Run {
  /** @param {Question} question */
  constructor(question) {
    this.question = question;
    /** @type {(WebAssembly.Exports | null)[]} */
    this.instances = [];
    /** @type {[number, Quarters[]][]} */
    this.log = [];
    /** @type {Map<unknown, Callable>} Each function that was called, with its adapter. */
    this.adapted = new Map();
    this.probe = compileProbe(question.probe);
    this.importProbe = attempt(compileProbe(question.importProbe));
    /** Bit 1 is set once code has run in the tier, and bit 0 once it has run in another. */
    this.seen = 0;
  }

  /** @returns {object} The answer. */
  answer() {
    const events = [];
    for (const step of this.question.steps) {
      let outcome;
      try {
        outcome = this.perform(step);
      } catch (error) {
        outcome = meaning(error, step);
        if (!outcome) return { unsupported: attempt(() => String(error)) + "" };
      }
      if (step.op === "call") this.checkTier(step);
      events.push({ log: this.log, outcome });
      this.log = [];
    }
    return { finished: { events, proven: this.seen === 0 ? null : this.seen === 2 } };
  }

  /**
   * @param {Step} step
   * @returns {Outcome}
   */
  perform(step) {
    if (step.op === "instantiate") return this.instantiate(step);
    const exports = this.instances[step.instance];
    if (!exports) return "skipped";
    if (step.name === null) return "unseen";
    const item = exports[step.name];
    if (step.op === "call") return { values: this.call(/** @type {Callable} */ (item), step) };
    if (step.op === "global") {
      const [constant, variable] = step.adapters;
      const read = /** @type {Callable | null} */ (attempt(() => adapt(variable, item)));
      return { values: take(step.results, [(read || adapt(constant, item))()]) };
    }
    const { buffer } = /** @type {WebAssembly.Memory} */ (item);
    return { memory: [buffer.byteLength, nonzeroRuns(buffer)] };
  }

  /**
   * @param {Instantiation} step
   * @returns {Outcome}
   */
  instantiate(step) {
    const position = this.instances.push(null) - 1;
    const module = new WebAssembly.Module(withNonce(means.fromBase64(step.bytes)));
    const given = step.links.map((link) => this.resolve(link));
    if (given.includes(undefined)) return "unlinkable";
    // Imports are looked up once each and in order, and two may have the same names.
    let next = 0;
    const namespace = new Proxy({}, { get: () => given[next++] });
    const imports = new Proxy({}, { get: () => namespace });
    this.instances[position] = new WebAssembly.Instance(module, imports).exports;
    return { values: [] };
  }

  /**
   * @param {Link} link
   * @returns {unknown}
   */
  resolve(link) {
    if (link.kind === "probe") return this.importProbe || (() => 0);
    if (link.kind === "export") {
      const exports = this.instances[link.instance];
      return exports ? exports[link.name] : undefined;
    }
    return adapt(link.adapter, (/** @type {unknown[]} */ ...references) => {
      if (this.log.length < this.question.maxHostCalls) {
        this.log.push([link.id, take(link.params, references)]);
      }
    });
  }

  /**
   * @param {Callable} callee
   * @param {Call} step
   * @returns {Quarters[]}
   */
  call(callee, step) {
    if (step.adapter === null) {
      const results = asList(callee(...step.args.map(([low]) => low)));
      return Array.from(step.results, (_, position) => [Number(results[position]) >>> 0, 0, 0, 0]);
    }
    const adapted = this.adapted.get(callee) || adapt(step.adapter, callee);
    this.adapted.set(callee, adapted);
    return take(step.results, asList(adapted(...give(step.params, step.args))));
  }

  /**
   * Notes which tier ran a call that has just ended.
   * @param {Call} step
   */
  checkTier(step) {
    const { probe, importProbe } = this;
    const exports = this.instances[step.instance];
    if (!exports) return;
    if (probe && step.checked) {
      const inTier = attempt(() => Boolean(probe(exports[step.name])));
      if (inTier !== null) this.seen |= inTier ? 2 : 1;
    }
    const answers = /** @type {WebAssembly.Global | undefined} */ (exports[PROBE_GLOBAL]);
    if (importProbe && answers) {
      const bits = answers.value;
      const swapped = (bits >> 1) | ((bits & 1) << 1);
      if (step.checked) this.seen |= this.question.importProbeReturns ? bits : swapped;
      answers.value = 0;
    }
  }
}

shell.serve((/** @type {Question} */ question, reply) => reply(new Run(question).answer()));
