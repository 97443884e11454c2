// One panel: a Plotly figure, and above it a canvas that takes over the runs while they move.
import { paint, shortened } from "./canvas.js";
import { button, element, setText } from "./dom.js";
import { noteFor, startMover, watchPointer } from "./pointing.js";
import { dressed } from "./traces.js";

const PLOT_CONFIG = {
  displaylogo: false,
  showSendToCloud: false,
  showTips: false,
  scrollZoom: false,
  doubleClick: false, // the panel keeps its own zoom, and resets it itself
};

export class Panel {
  // `host` has the look, the runs' traces for a panel, and somewhere to send what the user does.
  constructor(host) {
    this.host = host;
    this.title = element("b");
    this.note = element("span", { class: "gd-note" });
    this.tools = element("span", { class: "gd-group gd-tools" });
    this.plot = element("div", { class: "gd-plot" });
    this.canvas = element("canvas", { role: "img" });
    this.body = element("div", { class: "gd-body" }, this.plot, this.canvas);
    const save = (format) => button(format.toUpperCase(), "Save this panel for a slide", () => this.save(format));
    this.mover = startMover(this);
    const saving = element("span", { class: "gd-group gd-save" }, save("png"), save("svg"));
    const caption = element("figcaption", {}, this.title, this.note, this.mover, saving, this.tools);
    this.node = element("figure", { class: "gd-panel" }, caption, this.body);
    watchPointer(this);
  }

  update(spec) {
    this.spec = spec;
    Object.assign(this.node.dataset, { panel: spec.id, legend: spec.layout.margin.t > 20 });
    this.canvas.setAttribute("aria-label", spec.description);
    this.mover.hidden = spec.click !== "place";
    this.node.style.setProperty("--share", spec.width);
    setText(this.title, spec.title);
    setText(this.note, noteFor(spec));
    this.note.title = spec.note;
  }

  // Whether the figure on screen, apart from the runs, is the one wanted.
  get current() {
    return this.drawn === this.wanted();
  }

  wanted() {
    const { colours, scale } = this.host.look;
    return [this.spec.key, colours.paper, scale, this.body.clientWidth, this.body.clientHeight].join();
  }

  // The data in view on a figure of this size, as a map to and from the square from −1 to 1.
  view(width, height, scale) {
    const { layout, framing } = this.spec;
    const axes = [layout.xaxis, layout.yaxis];
    if (!axes.every((axis) => axis?.range)) return null;
    const zoomed = this.zoom?.framing === framing;
    const ranges = zoomed ? this.zoom.ranges : axes.map((axis) => axis.range);
    const middle = ranges.map(([low, high]) => (low + high) / 2);
    let half = ranges.map(([low, high]) => (high - low) / 2);
    if (layout.yaxis.scaleanchor) {
      const { l, r, t, b } = layout.margin;
      const pixels = [width - (l + r) * scale, height - (t + b) * scale];
      half = pixels.map((length) => length * Math.max(half[0] / pixels[0], half[1] / pixels[1]));
    }
    const log = axes.map((axis) => axis.type === "log");
    return {
      ranges,
      toUnit: (point) => point.map((value, i) => ((log[i] ? Math.log10(value) : value) - middle[i]) / half[i]),
      fromUnit: (point) => point.map((unit, i) => unit * half[i] + middle[i]).map((v, i) => (log[i] ? 10 ** v : v)),
    };
  }

  figure(look, width, height, clock, narrow) {
    const { traces, above, layout, id, framing } = this.spec;
    const view = this.view(width, height, look.scale);
    const runs = this.host.tracesFor(id, view, clock).map((trace, i) => ({ ...trace, uid: `run${i}` }));
    const margin = Object.fromEntries(Object.entries(layout.margin).map(([side, px]) => [side, px * look.scale]));
    const font = { ...layout.font, family: getComputedStyle(this.node).fontFamily };
    const marks = narrow ? above.map((trace) => ({ ...trace, showlegend: false })) : above;
    const data = [...traces.filter((trace) => !this.host.hidden.has(trace.meta)), ...runs, ...marks];
    const made = dressed({ data, layout: { ...layout, font, margin, uirevision: layout.scene && framing } }, look);
    if (view) [made.layout.xaxis.range, made.layout.yaxis.range] = view.ranges.map((range) => [...range]);
    // A title that is longer than its axis would be cut off by the panel's top.
    const title = made.layout.yaxis?.title;
    if (title?.text) title.text = fitted(title.text, `${title.font.size}px ${font.family}`, height - margin.b + margin.t);
    // A camera takes in the same height on any panel, so it stands further back from a narrow one.
    const eye = made.layout.scene?.camera.eye ?? {};
    for (const axis of Object.keys(eye)) eye[axis] *= Math.max(1, (1.55 * height) / width);
    return made;
  }

  config() {
    const reset = { name: "Reset the zoom", icon: Plotly.Icons.home, click: () => this.host.zoomed(this, null) };
    this.buttons ??= this.spec.layout.scene ? ["tableRotation", "resetCameraLastSave3d"] : ["zoom2d", "pan2d", reset];
    return { ...PLOT_CONFIG, modeBarButtons: [this.buttons] };
  }

  // Hand the runs to Plotly, as they stand at `clock`: by default, now.
  async rest(clock) {
    const { clientWidth: width, clientHeight: height } = this.body;
    if (!width) return;
    const { look, payload } = this.host;
    const narrow = payload.runs && width < 540 * look.scale; // then a player's legend has room for the runs alone
    const { data, layout } = this.figure(look, width, height, clock, narrow);
    const first = !this.plot.on;
    this.drawn = this.wanted();
    this.node.classList.remove("gd-moving");
    if (this.spec.id === "paths" && height < 260 * look.scale) layout.showlegend = false; // it would cover the paths
    await Plotly.react(this.plot, data, { ...layout, width, height }, this.config()).catch((error) => {
      if (this.node.isConnected) throw error; // otherwise the page was left while Plotly was drawing
    });
    if (first && this.plot.on) this.listen();
  }

  move() {
    if (!this.plot.on) return;
    if (!this.node.classList.contains("gd-moving")) {
      this.node.classList.add("gd-moving"); // the style sheet hides Plotly's own copy of the runs, except in WebGL
      const runs = this.plot.data.flatMap((trace, i) => (trace.uid?.startsWith("run") ? [i] : []));
      if (this.spec.layout.scene && runs.length) Plotly.restyle(this.plot, { visible: false }, runs);
    }
    const view = this.view(this.plot.layout.width, this.plot.layout.height, this.host.look.scale);
    const runs = this.host.tracesFor(this.spec.id, view).filter((trace) => trace.visible === true);
    paint(this.canvas, this.plot, dressed([...runs, ...this.spec.above], this.host.look));
  }

  listen() {
    for (const drawing of this.plot.querySelectorAll(".main-svg")) drawing.ariaHidden = true; // the canvas describes it
    this.plot.on("plotly_legendclick", ({ data, curveNumber }) => this.host.toggle(data[curveNumber].meta));
    this.plot.on("plotly_relayout", (change) => {
      if (!Object.keys(change).some((key) => /^[xy]axis/.test(key))) return;
      const ranges = [this.plot.layout.xaxis, this.plot.layout.yaxis].map((axis) => [...axis.range]);
      this.host.zoomed(this, { ranges, framing: this.spec.framing });
    });
    this.plot.on("plotly_doubleclick", () => this.host.zoomed(this, null));
    this.plot.on("plotly_click", ({ points }) => {
      if (this.spec.click !== "point" || !points.length) return;
      const { x, y, customdata } = points[0];
      this.host.send({ point: { panel: this.spec.id, x, y, customdata } });
    });
  }

  // The panel as it is now, zoom included, with a title and a legend, at the size of a slide.
  async save(format) {
    const look = { colours: this.host.look.colours, scale: this.spec.layout.scene ? 1.2 : 1.8 };
    const square = this.spec.layout.yaxis?.scaleanchor;
    const size = { width: square ? 960 : 1280, height: 720, scale: format === "png" ? 1.5 : 1 };
    const figure = this.figure(look, square ? 640 : 1000, 600);
    const { layout } = figure;
    const data = figure.data.filter((trace) => trace.visible !== "legendonly");
    layout.font.family = "Arial, sans-serif"; // an image does not carry the page's font
    if (layout.scene) layout.scene.camera = this.plot.layout.scene.camera;
    const named = new Set();
    for (const trace of data.filter((trace) => trace.name && trace.uid?.startsWith("run")).sort(boldestFirst)) {
      trace.showlegend = !named.has(trace.name);
      named.add(trace.name);
    }
    const asText = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;");
    const subtitle = { text: asText(this.spec.note) };
    Object.assign(layout, {
      title: { text: asText(this.spec.title), subtitle, x: 0.06, font: { color: look.colours.ink } },
      margin: layout.scene ? { l: 0, r: 0, t: 60, b: 0 } : { l: 110, r: 40, t: 110, b: 90 },
      showlegend: true,
      legend: { font: { color: look.colours.ink } },
    });
    await Plotly.downloadImage({ data, layout }, { format, ...size, filename: `gdviz-${this.spec.id}` });
  }

  remove() {
    clearTimeout(this.pendingClick);
    Plotly.purge(this.plot);
    this.node.remove();
  }
}

// Plotly's markup, shortened to a width in which an entity counts as one letter.
function fitted(text, font, most) {
  const pen = Object.assign(element("canvas").getContext("2d"), { font });
  const letters = text.match(/&#?\w+;|./gs);
  const measured = letters.map((letter) => (letter.length > 1 ? "n" : letter)).join("");
  const shown = shortened(pen, measured, most);
  return shown === measured ? text : `${letters.slice(0, shown.length - 1).join("")}…`;
}

function boldestFirst(one, other) {
  return Number(other.showlegend === true) - Number(one.showlegend === true);
}
