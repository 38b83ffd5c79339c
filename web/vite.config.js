import { defineConfig } from "vite";

// One script and one style sheet, with names that never change and addresses that are relative:
// the page works under any prefix, and can be inlined into one file.
export default defineConfig({
  base: "./",
  build: {
    outDir: "../src/playhead/server/static",
    emptyOutDir: false, // A server may be reading it.
    // With older targets `light-dark()` is rewritten, and no longer follows the theme switch.
    target: ["chrome123", "firefox120", "safari17.5"],
    modulePreload: false,
    chunkSizeWarningLimit: 1000,
    license: { fileName: "licenses.md" },
    rolldownOptions: {
      output: { entryFileNames: "app.js", assetFileNames: "app[extname]", codeSplitting: false },
      checks: { moduleLevelDirective: false },
    },
  },
});
