import js from "@eslint/js";

export default [
  js.configs.recommended,
  {
    files: ["*.js"],
    languageOptions: {
      // The oldest shells that it runs in parse nothing later.
      ecmaVersion: 2017,
      sourceType: "script",
      globals: {
        WebAssembly: "readonly",
        createGlobalObject: "readonly",
        drainJobQueue: "readonly",
        drainMicrotasks: "readonly",
        module: "readonly",
        newGlobal: "readonly",
        print: "readonly",
        process: "readonly",
        readline: "readonly",
        require: "readonly",
        shell: "readonly",
      },
    },
    rules: {
      eqeqeq: "error",
      "no-unused-vars": ["error", { caughtErrorsIgnorePattern: "^_$" }],
      "no-var": "error",
      "prefer-const": "error",
    },
  },
];
