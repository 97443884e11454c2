// Starts the player in an exported page. gdviz/exports/bundle.py joins this file and its imports into one script.
import { Charts } from "./charts.js";
import { Player } from "./player.js";
import { unpack } from "./unpack.js";

async function unsqueezed(id) {
  const letters = atob(document.getElementById(id).textContent);
  const bytes = new Uint8Array(letters.length);
  for (let i = 0; i < letters.length; i++) bytes[i] = letters.charCodeAt(i);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip")));
}

// In a notebook, take its theme, and grow the frame so that it never scrolls.
function fitIntoFrame(frame, player) {
  const root = document.documentElement;
  const follow = () => {
    const [red] = parent.getComputedStyle(frame).color.match(/[\d.]+/g) ?? [0];
    root.dataset.theme = red > 128 ? "dark" : "light";
    player.refit();
  };
  follow();
  new MutationObserver(follow).observe(parent.document.body, { attributes: true });
  new ResizeObserver(() => {
    if (document.fullscreenElement || !document.body.offsetHeight) return;
    requestAnimationFrame(() => frame.style.setProperty("height", `${document.body.offsetHeight + 1}px`));
  }).observe(document.body);
}

async function openReport() {
  const [library, packed] = await Promise.all(["plotly", "payload"].map(unsqueezed));
  document.head.append(Object.assign(document.createElement("script"), { textContent: await library.text() }));
  const payload = unpack(new Uint8Array(await packed.arrayBuffer()));
  document.getElementById("waiting").remove();
  const player = new (payload.runs ? Player : Charts)(document.getElementById("player"), () => {});
  if (window.frameElement && document.querySelector(".gd-framed")) fitIntoFrame(window.frameElement, player);
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => player.refit());
  await player.update(payload);
}

openReport();
