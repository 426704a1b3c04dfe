import js from "@eslint/js";

export default [
  js.configs.recommended,
  {
    files: ["driver.js"],
    languageOptions: {
      // The oldest shells that it runs in parse nothing later.
      ecmaVersion: 2017,
      sourceType: "script",
      globals: {
        WebAssembly: "readonly",
        print: "readonly",
        readline: "readonly",
        require: "readonly",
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
