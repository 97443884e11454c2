// A row of panels that follows the theme and its own size. The player adds time and the dial to this.
import { Diagram } from "./diagram.js";
import { element, presenting } from "./dom.js";
import { Panel } from "./panel.js";
import { tracesAt } from "./traces.js";

const FIGURE_TYPE = 13; // pixels, in gdviz/figures/panel.py

export class Charts {
  constructor(parent, send) {
    this.send = send;
    this.panels = new Map();
    this.hidden = new Set();
    this.row = element("div", { class: "gd-panels" });
    this.node = element("div", { class: "gd-charts" }, this.row);
    parent.append(this.node);
    this.sizes = new ResizeObserver(() => this.refit());
    this.sizes.observe(this.node);
  }

  get tracks() {
    return this.payload.tracks;
  }

  get clock() {
    return Infinity;
  }

  // The page's own text colour says which theme is on, and its background is the paper.
  dress() {
    const [red] = getComputedStyle(this.node.parentElement).color.match(/[\d.]+/g);
    const colours = { ...this.payload.themes[red > 128 ? "dark" : "light"] };
    colours.paper = getComputedStyle(this.node).getPropertyValue("--st-background-color").trim() || colours.paper;
    this.look = { colours, scale: presenting() ? Number.parseFloat(getComputedStyle(this.node).fontSize) / FIGURE_TYPE : 1 };
    for (const [name, colour] of Object.entries(this.look.colours)) this.node.style.setProperty(`--${name}`, colour);
  }

  arrange(payload) {
    this.payload = payload;
    this.dress();
    const ids = payload.panels.map((spec) => spec.id);
    if (ids.join() !== [...this.panels.keys()].join()) {
      for (const panel of this.panels.values()) panel.remove();
      this.panels = new Map(payload.panels.map(({ id, diagram }) => [id, new (diagram ? Diagram : Panel)(this)]));
      this.row.append(...[...this.panels.values()].map((panel) => panel.node));
    }
    for (const spec of payload.panels) this.panels.get(spec.id).update(spec);
    const split = ids.includes("paths0");
    this.row.dataset.layout = ids.length > 3 ? "split" : ids.length === 3 && !split ? "hero" : "row";
    if (payload.height) this.row.style.setProperty("--height", `${payload.height}px`);
  }

  update(payload) {
    this.arrange(payload);
    // Charts below the fold wait until they are scrolled to, so that they never hold up the player.
    this.watcher?.disconnect();
    this.watcher = new IntersectionObserver((seen) => {
      if (!seen.some((entry) => entry.isIntersecting)) return;
      this.watcher.disconnect();
      this.watcher = null;
      this.rest();
    });
    delete this.node.dataset.ready;
    this.watcher.observe(this.row);
  }

  async rest() {
    await Promise.all([...this.panels.values()].map((panel) => panel.rest()));
    this.node.dataset.ready = "";
  }

  refit() {
    clearTimeout(this.refitting);
    this.refitting = setTimeout(() => {
      if (!this.payload || this.watcher || !this.node.isConnected) return;
      this.dress();
      this.fitScreen?.();
      for (const panel of this.panels.values()) if (!panel.current) panel.rest();
    }, 60);
  }

  tracesFor(panel, view, clock = this.clock) {
    // The last run goes at the back: it is usually the noisiest, and would hide the rest.
    const traces = this.tracks.map((track, run, all) => {
      const visible = this.hidden.has(run) ? "legendonly" : true;
      const drawn = tracesAt(track, clock, panel, view, (run + 0.5) / all.length - 0.5);
      return drawn.map((trace) => ({ ...trace, meta: run, legendrank: run, visible }));
    });
    return panel === "data" ? traces.flat() : traces.reverse().flat();
  }

  // A click on a run in a legend hides it in every panel. Returning true leaves other entries to Plotly.
  toggle(run) {
    if (typeof run !== "number") return true;
    if (!this.hidden.delete(run)) this.hidden.add(run);
    this.rest();
    return false;
  }

  // Copies of the contours share their axes.
  zoomed(source, zoom) {
    const copy = (panel) => /^paths\d/.test(panel.spec.id);
    for (const panel of this.panels.values()) {
      if (panel !== source && !(copy(panel) && copy(source))) continue;
      panel.zoom = zoom;
      panel.rest();
    }
  }

  destroy() {
    this.sizes.disconnect();
    this.watcher?.disconnect();
    for (const panel of this.panels.values()) panel.remove();
    this.panels.clear();
    this.node.remove();
  }
}
