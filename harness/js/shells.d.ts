// What jsc and SpiderMonkey's shell provide.

declare function print(line: string): void;
declare function readline(): string | null;
