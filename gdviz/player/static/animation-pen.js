// Draws an animation's pictures: a readout and a timeline, the panels, and each run's verdict.
import { drawTraces, screenMap, shortened } from "./canvas.js";
import { BULLETS, cardWords } from "./cards.js";
import { DiagramPen } from "./diagram-pen.js";
import { element } from "./dom.js";
import { dressed } from "./traces.js";

export const ANIMATION_SHAPE = { width: 1280, height: 720, perSecond: 25 };
const FRAME_FONT = "Arial, sans-serif"; // an image of a plot does not carry the page's font
const SPACING = { edge: 24, gap: 16, header: 58, caption: 30, card: 42 };

// A box for each panel within `[left, top, width, height]`, as on a wide screen.
function panelBoxes(specs, hero, [left, top, width, height]) {
  let shares;
  if (hero) {
    shares = [[0, 0, 0.6, 1], [0.6, 0, 0.4, 0.5], [0.6, 0.5, 0.4, 0.5]];
  } else {
    const total = (row) => row.reduce((sum, spec) => sum + spec.width, 0);
    const rows = [[]];
    for (const spec of specs) {
      if (total([...rows.at(-1), spec]) > 3.01) rows.push([]);
      rows.at(-1).push(spec);
    }
    shares = rows.flatMap((row, r) =>
      row.map((spec, i) => [total(row.slice(0, i)) / total(row), r / rows.length, spec.width / total(row), 1 / rows.length]),
    );
  }
  const span = width + SPACING.gap;
  return shares.map(([x, y, w, h]) => [left + x * span, top + y * height, w * span - SPACING.gap, h * height].map(Math.round));
}

// Plotly draws the backdrop once. The function that is returned draws the host's runs over it.
async function plotPainter(panel, host, width, height) {
  const { id, above } = panel.spec;
  const view = panel.view(width, height, host.look.scale);
  const { data, layout } = panel.figure(host.look, width, height, 0, width < 540 * host.look.scale);
  // Of the runs, only entries in the legend remain; and the verdicts already say which run is which.
  const labels = host.tracks.map((_, run) => cardWords(host, run).label);
  const entry = (trace) => (labels.includes(trace.name) || layout.scene ? [] : [{ ...trace, x: [null], y: [null] }]);
  const still = data.flatMap((trace) => (trace.uid?.startsWith("run") ? entry(trace) : [trace]));
  layout.font.family = FRAME_FONT;
  if (layout.scene) layout.scene.camera = panel.plot.layout?.scene.camera ?? layout.scene.camera;
  const plot = document.body.appendChild(element("div", { style: "position:fixed;top:0;left:-200vw;visibility:hidden" }));
  const backdrop = new Image();
  let map;
  try {
    await Plotly.newPlot(plot, still, { ...layout, width, height }); // a static plot's 3D projection would not be the image's
    backdrop.src = await Plotly.toImage(plot, { format: "png", width, height });
    await backdrop.decode();
    map = screenMap(plot);
  } finally {
    Plotly.purge(plot);
    plot.remove();
  }
  return (pen) => {
    pen.drawImage(backdrop, 0, 0);
    const runs = host.tracesFor(id, view).filter((trace) => trace.visible === true);
    if (map) drawTraces(pen, map, dressed([...runs, ...above], host.look));
  };
}

function diagramPainter(panel, host, width, height) {
  const canvas = element("canvas");
  const diagram = new DiagramPen(canvas, panel.spec.diagram, { ...host.look, font: FRAME_FONT }, width, height, 1);
  let drawn;
  return (pen) => {
    const { frame } = panel.at(host);
    if (frame !== drawn) diagram.draw(frame, null);
    drawn = frame;
    pen.drawImage(canvas, 0, 0);
  };
}

export class AnimationPen {
  // Each of the `moments` has a clock, a place in the sweep, and a readout.
  constructor(player, moments, scale) {
    const { payload, sweep, swept } = player;
    this.moments = moments;
    this.colours = player.look.colours;
    // The player as it is now, but with a clock, a dial and a size of type that the page does not share.
    this.host = Object.create(player, { clock: { writable: true } });
    Object.assign(this.host, { payload, sweep, swept, look: { colours: this.colours, scale } });
    this.runs = [...payload.runs.keys()].filter((run) => !player.hidden.has(run));
    this.columns = this.runs.length === 4 ? 2 : Math.min(this.runs.length, 3);
    this.cardsTop = ANIMATION_SHAPE.height - 12 - SPACING.card * Math.ceil(this.runs.length / 3);
    this.canvas = element("canvas", { width: ANIMATION_SHAPE.width, height: ANIMATION_SHAPE.height });
    this.pen = this.canvas.getContext("2d", { willReadFrequently: true });
    this.pen.textBaseline = "middle";
  }

  async layOut(panels) {
    const { edge, header, caption } = SPACING;
    const hero = panels.length === 3 && this.host.row.dataset.layout === "hero";
    const room = [edge, header, ANIMATION_SHAPE.width - 2 * edge, this.cardsTop - header - 8];
    const boxes = panelBoxes(panels.map((panel) => panel.spec), hero, room);
    this.panels = await Promise.all(
      panels.map(async (panel, i) => {
        const { title, note, diagram } = panel.spec;
        const [left, top, width, height] = boxes[i];
        const painter = await (diagram ? diagramPainter : plotPainter)(panel, this.host, width, height - caption);
        return { title, note, run: panel.run, left, top, width, painter };
      }),
    );
  }

  draw(index) {
    const { clock, swept, readout } = this.moments[index];
    Object.assign(this.host, { clock, swept });
    this.box("paper", 1, [0, 0, ANIMATION_SHAPE.width, ANIMATION_SHAPE.height], 0);
    this.text(readout, SPACING.edge, SPACING.header / 2, 360, "bold 24px");
    this.timeline(index);
    for (const { title, note, run, left, top, width, painter } of this.panels) {
      const middle = top + SPACING.caption / 2;
      const heading = run === undefined ? title : `${title}: ${cardWords(this.host, run).label}`;
      const used = this.text(heading, left, middle, width, "bold 19px") + 10;
      this.text(note, left + used, middle, width - used, "16px", "muted");
      this.pen.save();
      this.pen.translate(left, top + SPACING.caption);
      painter(this.pen);
      this.pen.restore();
    }
    for (const [place, run] of this.runs.entries()) this.card(run, place);
    return this.canvas;
  }

  // A line that fills as time passes; or, for a sweep, each run's verdicts along the dial.
  timeline(index) {
    const { moments, host } = this;
    const [left, middle] = [410, SPACING.header / 2];
    const step = (ANIMATION_SHAPE.width - SPACING.edge - left) / moments.length;
    const at = (moment) => Math.round(left + moment * step);
    if (moments[0].swept === moments.at(-1).swept) {
      this.box("grid", 1, [left, middle - 3, moments.length * step, 6], 3);
      this.box("accent", 1, [left, middle - 3, (index + 1) * step, 6], 3);
      return;
    }
    const height = Math.min(12, Math.floor(36 / host.sweep.runs.length));
    const top = middle - Math.round((height * host.sweep.runs.length) / 2);
    host.sweep.runs.forEach((runs, row) => {
      const { colour, marker } = host.payload.runs[host.payload.dial.fixed.length + row];
      this.text(BULLETS[marker], left - 17, top + (row + 0.5) * height, 17, `${height + 1}px`, colour);
      for (const [i, { swept }] of moments.entries()) {
        this.box(runs[swept].verdict, 1, [at(i), top + row * height, at(i + 1) - at(i), height - 1], 0);
      }
    });
    this.box("ink", 1, [at(index + 0.5) - 2, top - 4, 4, 2 * (middle - top) + 7], 2);
  }

  card(run, place) {
    const { edge, gap, card } = SPACING;
    const { colour, marker } = this.host.payload.runs[run];
    const { label, verdict, headline, rate } = cardWords(this.host, run);
    const pitch = (ANIMATION_SHAPE.width - 2 * edge + gap) / this.columns;
    const [left, top] = [edge + (place % this.columns) * pitch, this.cardsTop + Math.floor(place / this.columns) * card];
    const [right, middle] = [left + pitch - gap - 10, top + card / 2 - 3];
    this.box("ink", 0.05, [left, top, pitch - gap, card - 6], 9);
    this.text(BULLETS[marker], left + 10, middle, 30, "18px", colour);
    let x = left + 32;
    x += this.text(label, x, middle, 0.45 * pitch, "bold 17px") + 18;
    const wide = Math.min(this.measure(headline, "16px"), right - x - 4);
    this.box(verdict, 0.26, [x - 9, middle - 14, wide + 18, 27], 14);
    this.text(headline, x, middle, wide, "16px");
    const width = this.measure(rate, "15px");
    if (x + wide + 14 < right - width) this.text(rate, right - width, middle, width, "15px", "muted");
  }

  box(colour, opacity, rectangle, radius) {
    Object.assign(this.pen, { fillStyle: this.colours[colour], globalAlpha: opacity });
    this.pen.beginPath();
    this.pen.roundRect(...rectangle, radius);
    this.pen.fill();
    this.pen.globalAlpha = 1;
  }

  measure(words, font) {
    this.pen.font = `${font} ${FRAME_FONT}`;
    return this.pen.measureText(words).width;
  }

  // Returns the width that it took.
  text(words, x, y, most, font, colour = "ink") {
    Object.assign(this.pen, { font: `${font} ${FRAME_FONT}`, fillStyle: this.colours[colour] });
    const shown = shortened(this.pen, words, most);
    this.pen.fillText(shown, x, y);
    return this.pen.measureText(shown).width;
  }
}
