// The script that every JavaScript shell runs for tierdiff. It reads a question, which is a line of
// JSON, and writes an answer after a marker. src/wasm/shell/wire.rs is the other end.
//
// It must parse in old releases too, so it keeps to ECMAScript 2017.

"use strict";

/**
 * @typedef {[number, number]} Halves The low and the high half of a value's bits.
 * @typedef {string} Letters A letter for each type: "r" a reference, "w" 64 bits, "n" 32 bits.
 * @typedef {{kind: "probe"}
 *   | {kind: "logger", id: number, adapter: string, params: Letters}
 *   | {kind: "export", instance: number, name: string}} Link
 * @typedef {{op: "instantiate", bytes: string, links: Link[]}} Instantiation
 * @typedef {{op: "call", instance: number, name: string, adapter: string | null, params: Letters,
 *   args: Halves[], results: Letters, checked: boolean}} Call
 * @typedef {{op: "global", instance: number, name: string | null, adapters: [string, string],
 *   results: Letters}} GlobalRead
 * @typedef {{op: "memory", instance: number, name: string | null}} MemoryRead
 * @typedef {Instantiation | Call | GlobalRead | MemoryRead} Step
 * @typedef {{probe: string | null, importProbe: string | null, importProbeReturns: boolean,
 *   maxHostCalls: number, steps: Step[]}} Question
 * @typedef {string | {values: Halves[]} | {memory: [number, [number, string][]]}} Outcome
 * @typedef {(...args: unknown[]) => unknown} Callable
 */

(function () {
  const MARKER = "\x7ftierdiff ";
  const PROBE_GLOBAL = "tierdiff.tiers";
  const BLOCK_BYTES = 256;
  const MAX_ADAPTERS = 1024;
  const TWO_TO_THE_32 = 4294967296;

  // Input and output

  /**
   * @typedef {object} Shell
   * @property {() => string} readLine Gives "" at the end of the input.
   * @property {(line: string) => void} writeLine
   * @property {(text: string) => Uint8Array<ArrayBuffer>} fromBase64
   * @property {(bytes: Uint8Array) => string} toBase64
   * @property {(turn: () => boolean) => void} repeat Calls `turn` until it gives false.
   */

  /** @returns {Shell} The means of jsc and SpiderMonkey. */
  function bareShell() {
    const DIGITS = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    const codes = Array.from(DIGITS, (digit) => digit.charCodeAt(0));
    const worth = new Uint8Array(128);
    codes.forEach((code, value) => (worth[code] = value));
    return {
      readLine: () => readline() || "",
      writeLine: (line) => print(line),
      fromBase64(text) {
        const padding = text.endsWith("==") ? 2 : Number(text.endsWith("="));
        const bytes = new Uint8Array((text.length / 4) * 3);
        for (let from = 0, to = 0; to < bytes.length; from += 4, to += 3) {
          let group = 0;
          for (let i = 0; i < 4; i++) group = (group << 6) | worth[text.charCodeAt(from + i)];
          bytes[to] = group >> 16;
          bytes[to + 1] = group >> 8;
          bytes[to + 2] = group;
        }
        return bytes.subarray(0, bytes.length - padding);
      },
      toBase64(bytes) {
        const BYTES_PER_PIECE = 3072;
        let text = "";
        for (let start = 0; start < bytes.length; start += BYTES_PER_PIECE) {
          const piece = [];
          const end = Math.min(start + BYTES_PER_PIECE, bytes.length);
          for (let at = start; at < end; at += 3) {
            const second = at + 1 < end ? bytes[at + 1] : 0;
            const group = (bytes[at] << 16) | (second << 8) | (at + 2 < end ? bytes[at + 2] : 0);
            for (let shift = 18; shift >= 0; shift -= 6) piece.push(codes[(group >> shift) & 63]);
          }
          text += String.fromCharCode.apply(null, piece);
        }
        const padding = (3 - (bytes.length % 3)) % 3;
        return text.slice(0, text.length - padding) + "=".repeat(padding);
      },
      repeat(turn) {
        while (turn());
      },
    };
  }

  /** @returns {Shell} The means of node, bun and deno. */
  function nodeShell() {
    const fs = require("fs");
    const { Buffer } = require("buffer");
    const { setImmediate } = require("timers");
    const chunk = Buffer.alloc(1 << 16);
    return {
      // A question is sent only after the answer to the last, so no read passes a line's end.
      readLine() {
        let line = "";
        for (;;) {
          const length = fs.readSync(0, chunk, 0, chunk.length, null);
          line += chunk.toString("latin1", 0, length);
          if (length === 0 || chunk[length - 1] === 10) return line;
        }
      },
      writeLine(line) {
        const bytes = Buffer.from(line + "\n");
        for (let at = 0; at < bytes.length; ) at += fs.writeSync(1, bytes, at, bytes.length - at);
      },
      fromBase64: (text) => Buffer.from(text, "base64"),
      toBase64: (bytes) =>
        Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length).toString("base64"),
      // These engines free compiled code only between turns of their event loop.
      repeat: function repeat(turn) {
        if (turn()) setImmediate(repeat, turn);
      },
    };
  }

  const shell = typeof readline === "function" ? bareShell() : nodeShell();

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
      module = new WebAssembly.Module(shell.fromBase64(adapter));
      adapters.set(adapter, module);
    }
    const imports = /** @type {WebAssembly.Imports} */ ({ driver: { memory, inner } });
    return /** @type {Callable} */ (new WebAssembly.Instance(module, imports).exports.adapted);
  }

  /**
   * Puts numbers where an adapter looks for them.
   * @param {Letters} types
   * @param {Halves[]} values
   * @returns {(number | null)[]} The references. One of the host's is the number of its bits.
   */
  function give(types, values) {
    values.forEach((halves, position) => words.set(halves, 2 * position));
    const references = values.filter((_, position) => types[position] === "r");
    return references.map(([low, high]) => low + high * TWO_TO_THE_32 || null);
  }

  /**
   * The values that an adapter has left.
   * @param {Letters} types
   * @param {unknown[]} references
   * @returns {Halves[]}
   */
  function take(types, references) {
    let taken = 0;
    return Array.from(types, (type, position) => {
      if (type !== "r") return [words[2 * position], type === "w" ? words[2 * position + 1] : 0];
      const reference = references[taken++];
      const bits = typeof reference === "number" ? reference : Number(reference !== null);
      return [bits >>> 0, (bits / TWO_TO_THE_32) >>> 0];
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
        runs.push([4 * start, shell.toBase64(bytes)]);
      }
      start = block + BLOCK_WORDS;
    }
    return runs;
  }

  // Proof of tier

  /** @type {Map<string | null, Callable | null>} */
  const probes = new Map([[null, null]]);

  /**
   * @param {string | null} expression In terms of `f`.
   * @returns {Callable | null} Null if this build lacks the syntax.
   */
  function compileProbe(expression) {
    if (!probes.has(expression)) {
      const compiled = attempt(() => new Function("f", `return ${expression};`));
      probes.set(expression, /** @type {Callable | null} */ (compiled));
    }
    return probes.get(expression) || null;
  }

  /**
   * @param {(() => unknown) | null} action
   * @returns {unknown} Null if there is no action, or it throws.
   */
  function attempt(action) {
    try {
      return action && action();
    } catch (_) {
      return null;
    }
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
      /** @type {[number, Halves[]][]} */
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
      const module = new WebAssembly.Module(withNonce(shell.fromBase64(step.bytes)));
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
     * @returns {Halves[]}
     */
    call(callee, step) {
      if (step.adapter === null) {
        const results = asList(callee(...step.args.map(([low]) => low)));
        return Array.from(step.results, (_, position) => [Number(results[position]) >>> 0, 0]);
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

  shell.repeat(() => {
    const line = shell.readLine();
    if (!line) return false;
    const answer = new Run(JSON.parse(line)).answer();
    const json = attempt(() => JSON.stringify(answer)) || '{"unsupported":"too much to show"}';
    shell.writeLine(MARKER + json);
    return true;
  });
})();
