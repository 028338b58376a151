import js from "@eslint/js";
import { defineConfig } from "eslint/config";
import ts from "typescript-eslint";

const nodeGlobals = ["Buffer", "Headers", "Request", "Response", "URL", "process", "setImmediate"];

export default defineConfig(
  { ignores: ["dist", "src/schema.ts"] },
  js.configs.recommended,
  { files: ["test/**"], languageOptions: { globals: Object.fromEntries(nodeGlobals.map((name) => [name, "readonly"])) } },
  { files: ["src/**"], extends: [ts.configs.recommendedTypeChecked], languageOptions: { parserOptions: { projectService: true } } },
);
