declare global {
  /** What src/engine/shell.rs hands to a driver. */
  const shell: typeof import("./shell.js");

  // What jsc and SpiderMonkey's shell provide.
  function print(line: string): void;
  function readline(): string | null;

  // Only jsc.
  function createGlobalObject(): { loadString(source: string): unknown };
  function drainMicrotasks(): void;

  // Only SpiderMonkey.
  function newGlobal(): { evaluate(source: string): unknown };
  function drainJobQueue(): void;
}

export {};
