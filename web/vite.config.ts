import { readdirSync, readFileSync } from "node:fs";
import { defineConfig, type Plugin } from "vite";

const serviceWorker: Plugin = {
  name: "service-worker",
  enforce: "post",
  generateBundle(_, bundle) {
    const assets = Object.keys(bundle).filter((name) => name.startsWith("assets/"));
    const source = `const ASSETS = ${JSON.stringify(assets)};\n${readFileSync("src/sw.js", "utf8")}`;
    this.emitFile({ type: "asset", fileName: "sw.js", source });
  },
};

// The libraries' terms travel with the bundle. Vite's own `build.license` misses those of a worker.
const licences: Plugin = {
  name: "licences",
  generateBundle() {
    const { packages } = JSON.parse(readFileSync("package-lock.json", "utf8"));
    const shipped = Object.keys(packages).filter((folder) => folder && !packages[folder].dev);
    const sections = shipped.map((folder) => {
      const files = readdirSync(folder).filter((name) => /^licen[cs]e/i.test(name));
      const texts = files.map((name) => readFileSync(`${folder}/${name}`, "utf8"));
      return [`== ${folder.replace("node_modules/", "")} (${packages[folder].license})`, ...texts].join(
        "\n\n",
      );
    });
    this.emitFile({ type: "asset", fileName: "licences.txt", source: sections.join("\n\n") });
  },
};

export default defineConfig({
  base: "./",
  plugins: [serviceWorker, licences],
  build: {
    outDir: "../shared/syncline/handlers/static",
    emptyOutDir: true,
    assetsInlineLimit: 0,
    chunkSizeWarningLimit: 800,
    modulePreload: { polyfill: false },
    reportCompressedSize: false,
  },
});
