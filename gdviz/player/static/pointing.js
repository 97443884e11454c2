// Moving the start on a panel, by a click, a tap or the arrow keys; and leaving swipes to scroll the page.
import { screenMap } from "./canvas.js";
import { element } from "./dom.js";

const WAYS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const DOUBLE_CLICK_MS = 220;

// A panel's note, or else what can be done on it, in the words for a mouse or for a finger.
export function noteFor({ note, layout, click }) {
  const finger = matchMedia("(pointer: coarse)").matches;
  const turning = finger ? "tap for a tool that turns it" : "drag to turn";
  const words = note || (layout.scene ? turning : click === "place" ? "click to move the start" : "");
  return finger ? words.replace(/^click (?=to |a |the )/, "tap ") : words;
}

export function watchPointer(panel) {
  const on = (type, listener) => panel.body.addEventListener(type, listener, { capture: true, passive: true });
  // Plotly is given a finger only between a tap on one of its tools and a tap on the last of them, which resets the view.
  let steering = false;
  on("click", ({ target }) => {
    const tool = target.closest(".modebar-btn");
    if (tool) steering = Boolean(tool.nextSibling);
  });
  for (const type of ["touchstart", "touchmove", "touchend"]) on(type, (event) => steering || event.stopPropagation());

  // A press and release in one place is a click. It waits a moment, since a double click resets the zoom instead.
  on("pointerdown", (down) => {
    const again = panel.pendingClick;
    clearTimeout(panel.pendingClick);
    panel.pendingClick = null;
    if (again || down.button || panel.spec.click !== "place" || !down.target.matches(".nsewdrag")) return;
    const release = (up) => {
      if (up.pointerId !== down.pointerId || Math.hypot(up.clientX - down.clientX, up.clientY - down.clientY) > 4) return;
      const { left, top } = panel.plot.getBoundingClientRect();
      const place = screenMap(panel.plot).data(down.clientX - left, down.clientY - top);
      panel.pendingClick = setTimeout(() => {
        panel.pendingClick = null;
        // A finger never leaves as a mouse does, so Plotly's label would stay over the new paths.
        if (down.pointerType === "touch") down.target.dispatchEvent(new MouseEvent("mouseout"));
        panel.host.send({ place });
      }, DOUBLE_CLICK_MS);
    };
    window.addEventListener("pointerup", release, { once: true, capture: true });
  });
}

// A stop for the Tab key, at which each arrow moves the start by a twentieth of the panel's height.
export function startMover(panel) {
  let moved = null; // kept until the picture catches up, so that quick presses add up
  const onkeydown = (event) => {
    if (!WAYS[event.key]) return;
    event.preventDefault();
    const map = screenMap(panel.plot);
    const { x, y } = panel.spec.above.find((trace) => trace.name === "Start");
    const from = map.place(...(moved && event.timeStamp - moved.at < 1000 ? moved.place : [x[0], y[0]]));
    const place = map.data(...from.map((pixel, i) => pixel + (WAYS[event.key][i] * map.box[3]) / 20));
    moved = { place, at: event.timeStamp };
    panel.host.send({ place });
  };
  return element("button", { type: "button", class: "gd-start", onkeydown }, "Arrows move the start");
}
