// Reads what gdviz/exports/bundle.py has put inside an exported page. Nothing is unpacked until it is asked for.
import { unpack } from "./unpack.js";

const wholeFile = new Promise((resolve) => {
  if (document.readyState === "loading") document.addEventListener("DOMContentLoaded", resolve);
  else resolve();
});

function unsqueezed(id) {
  const letters = atob(document.getElementById(id).textContent);
  const bytes = new Uint8Array(letters.length);
  for (let i = 0; i < letters.length; i++) bytes[i] = letters.charCodeAt(i);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip")));
}

export async function loadPlotly() {
  document.head.append(Object.assign(document.createElement("script"), { textContent: await unsqueezed("plotly").text() }));
}

// Only the first comes before this script in the file.
export async function embeddedPayload(index) {
  if (index) await wholeFile;
  return unpack(new Uint8Array(await unsqueezed(`payload${index || ""}`).arrayBuffer()));
}
