// Starts the player in an exported page. gdviz/exports/bundle.py joins this file and its imports into one script.
import { Charts } from "./charts.js";
import { embeddedPayload, loadPlotly } from "./embedded.js";
import { Player } from "./player.js";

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
  const [payload] = await Promise.all([embeddedPayload(0), loadPlotly()]);
  document.getElementById("waiting").remove();
  const player = new (payload.runs ? Player : Charts)(document.getElementById("player"), () => {});
  if (window.frameElement && document.querySelector(".gd-framed")) fitIntoFrame(window.frameElement, player);
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => player.refit());
  await player.update(payload);
}

openReport();
