// What both drivers need of a JavaScript shell. src/engine/shell.rs joins this file to one of them,
// which knows it as `shell`.
//
// These files must parse in old releases too, so they keep to ECMAScript 2017.

"use strict";

/** @typedef {(...args: unknown[]) => unknown} Callable */

const MARKER = "\x7ftierdiff ";

/**
 * @typedef {object} Means
 * @property {() => string} readLine Gives "" at the end of the input.
 * @property {(line: string) => void} writeLine
 * @property {(text: string) => Uint8Array<ArrayBuffer>} fromBase64
 * @property {(bytes: Uint8Array) => string} toBase64
 * @property {(turn: (next: () => void) => void) => void} repeat Calls `turn`, and again each time
 *   that it has called `next`.
 * @property {(action: () => void) => void} afterJobs Acts once no promise has a job waiting.
 */

/** @returns {Means} The means of jsc and SpiderMonkey. */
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
      let goesOn = true;
      while (goesOn) {
        goesOn = false;
        turn(() => (goesOn = true));
      }
    },
    afterJobs(action) {
      if (typeof drainMicrotasks === "function") drainMicrotasks();
      if (typeof drainJobQueue === "function") drainJobQueue();
      action();
    },
  };
}

/** @returns {Means} The means of node, bun and deno. */
function nodeShell() {
  const fs = require("fs");
  const { Buffer } = require("buffer");
  const { setImmediate } = require("timers");
  const chunk = Buffer.alloc(1 << 16);
  process.on("unhandledRejection", () => {});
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
      turn(() => setImmediate(repeat, turn));
    },
    afterJobs: (action) => void setImmediate(action),
  };
}

const means = typeof readline === "function" ? bareShell() : nodeShell();

/** @type {Map<string | null, Callable | null>} */
const probes = new Map([[null, null]]);

/**
 * @param {string | null} expression In terms of `f`.
 * @returns {Callable | null} Null if this build lacks the syntax.
 */
function compileProbe(expression) {
  if (!probes.has(expression)) {
    const loader = typeof require === "function" ? require : null;
    const compiled = attempt(() => new Function("require", `return (f) => ${expression};`)(loader));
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

/**
 * Reads each question, which is a line of JSON, and writes its answer after a marker.
 * @template Question
 * @param {(question: Question, reply: (answer: object) => void) => void} respond
 */
function serve(respond) {
  /** @param {string} unit */
  const escape = (unit) => "\\u" + unit.charCodeAt(0).toString(16).padStart(4, "0");
  means.repeat((next) => {
    const line = means.readLine();
    if (!line) return;
    respond(JSON.parse(line), (answer) => {
      const json = attempt(() => JSON.stringify(answer).replace(/[^ -~]/g, escape));
      means.writeLine(MARKER + (json || '{"unsupported":"too much to show"}'));
      next();
    });
  });
}

module.exports = { means, attempt, compileProbe, serve };
