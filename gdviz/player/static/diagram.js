// The network panel. It stands among the Plotly panels and answers the same calls, but draws all on its canvas.
import { runName } from "./cards.js";
import { DiagramPen } from "./diagram-pen.js";
import { button, element, lastUpTo, setText } from "./dom.js";

export class Diagram {
  constructor(host) {
    this.host = host;
    this.run = 0;
    this.pointed = null; // the unit that is shown large, in place of the prediction
    this.title = element("b");
    this.note = element("span", { class: "gd-note" });
    this.runs = element("span", { class: "gd-group gd-choice" });
    this.tools = element("span", { class: "gd-group gd-tools" });
    this.canvas = element("canvas", { role: "img" });
    const point = (event) => this.point(event);
    this.body = element("div", { class: "gd-body", onpointermove: point, onpointerdown: point, onpointerleave: point }, this.canvas);
    const saving = element("span", { class: "gd-group gd-save" }, button("PNG", "Save this panel for a slide", () => this.save()));
    const caption = element("figcaption", {}, this.title, this.runs, this.note, saving, this.tools);
    this.node = element("figure", { class: "gd-panel", "data-panel": "network" }, caption, this.body);
  }

  update(spec) {
    this.spec = spec;
    this.pointed = null;
    this.canvas.setAttribute("aria-label", spec.description);
    this.node.style.setProperty("--share", spec.width);
    setText(this.title, spec.title);
    const { runs } = this.host.payload;
    if (this.run >= runs.length) this.run = 0;
    const choice = (run, index) =>
      button(runName(run), `Show the network of ${run.label}`, () => {
        this.run = index;
        this.move();
      });
    this.runs.replaceChildren(...(runs.length > 1 ? runs.map(choice) : []));
  }

  // The film's latest frame at a host's clock, and the update that it was taken after.
  at(host) {
    const { clock, updates, film } = host.tracks[this.run];
    const index = lastUpTo(film.at, lastUpTo(clock, host.clock));
    return { frame: film.frames[index], update: updates[film.at[index]] };
  }

  get now() {
    return this.at(this.host);
  }

  wanted() {
    const { colours, scale } = this.host.look;
    return [this.now.frame, this.pointed, colours.paper, scale, this.body.clientWidth, this.body.clientHeight];
  }

  get current() {
    return this.wanted().every((part, i) => part === this.drawn?.[i]);
  }

  rest() {
    this.move();
  }

  move() {
    const { clientWidth: width, clientHeight: height } = this.body;
    if (!width || this.current) return;
    this.drawn = this.wanted();
    const { frame, update } = this.now;
    for (const [index, choice] of [...this.runs.children].entries()) choice.ariaPressed = index === this.run;
    this.note.title = `${this.spec.note}; ${update ? `after update ${update.toLocaleString("en")}` : "at the start"}`;
    setText(this.note, this.note.title);
    this.node.dataset.update = update;
    const look = { ...this.host.look, font: getComputedStyle(this.node).fontFamily };
    this.pen = new DiagramPen(this.canvas, this.spec.diagram, look, width, height, window.devicePixelRatio || 1);
    this.pen.draw(frame, this.pointed);
  }

  // A finger cannot hover, so what it touched stays shown until it touches elsewhere.
  point({ type, pointerType, offsetX, offsetY }) {
    if (type === "pointerleave" && pointerType === "touch") return;
    this.pointed = type === "pointerleave" ? null : (this.pen?.unitAt(offsetX, offsetY) ?? null);
    this.move();
  }

  save() {
    const canvas = element("canvas");
    new DiagramPen(canvas, this.spec.diagram, { ...this.pen.look, scale: 1.8 }, 1280, 720, 1.5).draw(this.now.frame, null);
    element("a", { href: canvas.toDataURL(), download: "gdviz-network.png" }).click();
  }

  remove() {
    this.node.remove();
  }
}
