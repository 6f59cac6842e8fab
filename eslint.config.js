import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: [".venv", ".hosts", "build"] },
  js.configs.recommended,
  { files: ["hosts/**", "tests/**"], languageOptions: { globals: globals.node } },
  { files: ["report/**", "serving/**"], languageOptions: { globals: globals.browser, sourceType: "script" } },
];
