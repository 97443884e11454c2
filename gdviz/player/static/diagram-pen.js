// Lays out and draws one frame of a network's film. gdviz/figures/diagram.py says what the numbers mean.
import { shortened } from "./canvas.js";

const STRONGEST = 127;
const STROKES = 12; // lines are sorted into so many strengths, and each strength is one stroke
const TYPE = 13;
const IN_MEMORY = { willReadFrequently: true }; // or each unit's picture would be sent to the graphics card on its own

function channels(colour) {
  return [1, 3, 5].map((at) => Number.parseInt(colour.slice(at, at + 2), 16));
}

export class DiagramPen {
  // It measures in pixels at the usual size of type, so presenting enlarges everything alike.
  constructor(canvas, spec, look, width, height, ratio) {
    const pixels = { width: Math.round(width * ratio), height: Math.round(height * ratio) };
    if (canvas.width !== pixels.width || canvas.height !== pixels.height) Object.assign(canvas, pixels);
    Object.assign(this, { spec, look, colours: look.colours, width: width / look.scale, height: height / look.scale });
    this.pen = canvas.getContext("2d", IN_MEMORY);
    this.pen.setTransform(ratio * look.scale, 0, 0, ratio * look.scale, 0, 0);
    this.pen.font = `${TYPE}px ${look.font}`;
    this.pen.textBaseline = "middle";
    this.tile = document.createElement("canvas");
    this.layOut();
  }

  // A box for each unit, in columns from the inputs to the prediction, above a strip for the gradient sizes.
  layOut() {
    const { layers, inputs, dimensions } = this.spec;
    const { width, height } = this;
    this.strip = Math.min(Math.max(0.2 * height, 56), 84);
    const [top, room] = [6, height - this.strip - 14];
    const longest = Math.max(...inputs.map((name) => this.pen.measureText(name).width));
    this.left = Math.min(longest, 0.18 * width) + 9;
    const last = dimensions ? Math.min(room - 32, (layers.length > 4 ? 0.24 : 0.3) * width) : 30;
    const right = width - 2 - (dimensions ? last : 64);
    const pitch = (right - this.left) / (layers.length - 1);
    const largest = dimensions ? Math.min(58, 0.46 * pitch) : Math.min(22, 0.4 * pitch);
    this.columns = layers.map((units, layer) => {
      if (layer === layers.length - 1) return [{ x: right, y: top + (room - last) / 2, size: last }];
      const step = Math.min(room / units, largest * (dimensions ? 1.45 : 2.2));
      const size = Math.min(largest, 0.86 * step);
      const [x, y] = [this.left + layer * pitch + (layer ? (largest - size) / 2 : 0), top + (room - units * step + step - size) / 2];
      return Array.from({ length: units }, (_, unit) => ({ x, y: y + unit * step, size, step, layer, unit }));
    });
    this.hidden = this.columns.slice(1, -1).flat();
  }

  unitAt(left, top) {
    const [x, y] = [left / this.look.scale, top / this.look.scale];
    const near = (box) => Math.abs(x - box.x - box.size / 2) < box.size / 2 + 6 && Math.abs(y - box.y - box.size / 2) <= box.step / 2;
    const index = this.hidden.findIndex(near);
    return index < 0 ? null : index;
  }

  draw(frame, pointed) {
    const { inputs, inputPictures } = this.spec;
    const part = (all, index, parts) => all.subarray((index * all.length) / parts, ((index + 1) * all.length) / parts);
    const picture = (index) => part(frame.units, index, this.hidden.length);
    this.pen.fillStyle = this.colours.paper;
    this.pen.fillRect(0, 0, this.width, this.height);
    this.lines(frame.lines, this.hidden[pointed]);
    this.columns[0].forEach((box, index) => {
      this.unit(box, part(inputPictures, index, inputs.length));
      if (box.step >= 11) this.text(inputs[index], box.x - 6, box.y + box.size / 2, "right", "ink", this.left - 8);
    });
    this.hidden.forEach((box, index) => {
      this.unit(box, picture(index), frame.dead.includes(index), index === pointed);
    });
    const { layer, unit } = this.hidden[pointed] ?? {};
    const name = `layer ${layer}, unit ${unit + 1}${frame.dead.includes(pointed) ? ": dead" : ""}`;
    if (pointed === null || !this.spec.dimensions) this.prediction(frame.prediction);
    else this.large(picture(pointed), name);
    this.gradients(frame);
    this.key();
  }

  text(words, x, y, align, colour = "muted", most = this.width) {
    const shown = shortened(this.pen, words, most);
    Object.assign(this.pen, { textAlign: align, fillStyle: this.colours[colour] });
    this.pen.fillText(shown, x, y);
  }

  stroke(path, colour, width, opacity = 1) {
    Object.assign(this.pen, { strokeStyle: this.colours[colour], lineWidth: width, globalAlpha: opacity });
    this.pen.stroke(path);
    this.pen.globalAlpha = 1;
  }

  fill(path, colour, opacity = 1) {
    Object.assign(this.pen, { fillStyle: this.colours[colour], globalAlpha: opacity });
    this.pen.fill(path);
    this.pen.globalAlpha = 1;
  }

  // The strongest go on top. With a unit under the pointer, only its own lines are drawn.
  lines(levels, only) {
    let next = 0;
    this.columns.slice(1).forEach((column, layer) => {
      const sources = this.columns[layer];
      const paths = Array.from({ length: 2 * STROKES }, () => new Path2D());
      for (const to of column) {
        for (const [index, from] of sources.entries()) {
          const level = levels[next++];
          if (!level || (only && only !== to && only !== from)) continue;
          const fan = to.layer ? 0 : ((index + 0.5) / sources.length - 0.5) * Math.min(0.5 * to.size, 7 * sources.length);
          const [x0, y0, x1, y1] = [from.x + from.size, from.y + from.size / 2, to.x, to.y + to.size / 2 + fan];
          const path = paths[2 * Math.floor((Math.abs(level) * STROKES) / (STRONGEST + 1)) + (level > 0)];
          path.moveTo(x0, y0);
          path.bezierCurveTo((x0 + x1) / 2, y0, (x0 + x1) / 2, y1, x1, y1);
        }
      }
      const boldness = only ? 1 : Math.min(1, (16 / (column.length * sources.length)) ** 0.3); // a crowd is drawn finer
      paths.forEach((path, index) => {
        const strength = ((index >> 1) + 0.5) / STROKES;
        const opacity = Math.min(0.92, (0.14 + 1.3 * strength) * Math.sqrt(boldness));
        this.stroke(path, index % 2 ? "positive" : "negative", 0.5 + 6 * boldness * strength ** 1.6, opacity);
      });
    });
  }

  unit(box, levels, dead = false, pointed = false) {
    const { x, y, size } = box;
    const outline = new Path2D();
    outline.roundRect(x, y, size, size, levels.length ? Math.min(0.16 * size, 8) : size / 2);
    this.fill(outline, dead || !levels.length ? "grid" : "blank");
    if (dead) {
      const [near, far] = [0.32 * size, 0.68 * size];
      const cross = `M${x + near} ${y + near}L${x + far} ${y + far}M${x + far} ${y + near}L${x + near} ${y + far}`;
      this.stroke(new Path2D(cross), "diverging", Math.min(2, size / 8));
    } else if (levels.length) {
      this.pen.save();
      this.pen.clip(outline);
      if (this.spec.dimensions === 1) this.curve(box, levels);
      else this.shading(box, levels);
      this.pen.restore();
    }
    this.stroke(outline, pointed ? "ink" : "ring", pointed ? 2 : 1);
  }

  shading({ x, y, size }, levels) {
    const side = Math.sqrt(levels.length);
    const image = new ImageData(side, side);
    const [positive, negative] = [channels(this.colours.positive), channels(this.colours.negative)];
    levels.forEach((level, cell) => {
      image.data.set(level > 0 ? positive : negative, 4 * cell);
      image.data[4 * cell + 3] = Math.abs(level) * (size > 60 ? 1.05 : 1.7); // a large picture is paler, for the dots
    });
    Object.assign(this.tile, { width: side, height: side }).getContext("2d", IN_MEMORY).putImageData(image, 0, 0);
    this.pen.drawImage(this.tile, x, y, size, size);
  }

  heightIn({ y, size }, share) {
    return y + (size / 2) * (1 - 0.86 * share);
  }

  curve(box, levels) {
    const { x, y, size } = box;
    const line = new Path2D();
    levels.forEach((level, cell) => {
      line.lineTo(x + ((cell + 0.5) * size) / levels.length, this.heightIn(box, level / STRONGEST));
    });
    const area = new Path2D(line);
    for (const edge of [levels.length - 0.5, 0.5]) area.lineTo(x + (edge * size) / levels.length, y + size / 2);
    const tint = this.pen.createLinearGradient(0, y, 0, y + size);
    tint.addColorStop(0.5, `${this.colours.positive}55`);
    tint.addColorStop(0.5, `${this.colours.negative}55`);
    this.pen.fillStyle = tint;
    this.pen.fill(area);
    this.stroke(line, "ink", size > 60 ? 2 : 1.3);
  }

  large(levels, name) {
    const [box] = this.columns.at(-1);
    this.unit(box, levels);
    const room = this.spec.dimensions ? box.size : 96;
    this.text(name, box.x + box.size / 2, box.y - 12, "center", "ink", room);
    return box;
  }

  prediction(levels) {
    const { dots, dimensions, output, ends } = this.spec;
    const box = this.large(levels, output);
    const { x, y, size } = box;
    const radius = Math.min(2.8, 0.8 + size / 100);
    const byTarget = new Map(); // dots of about one colour are drawn together
    for (const dot of dimensions ? dots : []) {
      const target = dimensions === 1 ? 0 : Math.round(5 * dot[2]) / 5;
      const [left, top] = [x + (size * (1 + dot[0])) / 2, dimensions === 1 ? this.heightIn(box, dot[1]) : y + (size * (1 - dot[1])) / 2];
      if (!byTarget.has(target)) byTarget.set(target, new Path2D());
      byTarget.get(target).moveTo(left + radius, top);
      byTarget.get(target).arc(left, top, radius, 0, 2 * Math.PI);
    }
    for (const [target, path] of byTarget) {
      if (dimensions === 1) {
        this.fill(path, "dots", 0.6);
        continue;
      }
      this.stroke(path, Math.abs(target) < 1 ? "dots" : "blank", 1.4); // a middling number is as pale as its ground
      this.fill(path, "blank");
      this.fill(path, target > 0 ? "positive" : "negative", Math.abs(target));
    }
    if (dimensions !== 2) return;
    this.text(`● ${ends[0]}`, x, y + size + 12, "left", "negative", size / 2);
    this.text(`● ${ends[1]}`, x + size, y + size + 12, "right", "positive", size / 2);
  }

  // A bar under each layer's lines.
  gradients({ bars, sizes }) {
    const floor = this.height - 19;
    const tallest = this.strip - 22;
    const middles = this.columns.slice(1).map(([to], layer) => (this.columns[layer][0].x + this.columns[layer][0].size + to.x) / 2);
    const end = this.columns.at(-1)[0].x;
    this.stroke(new Path2D(`M${this.left} ${floor + 0.5}H${end}`), "ring", 1);
    const crowded = middles[1] - middles[0] < 56;
    middles.forEach((x, layer) => {
      const height = Math.max(bars[layer] * tallest, 1);
      const bar = new Path2D();
      bar.roundRect(x - 10, floor - height, 20, height, [3, 3, 0, 0]);
      this.fill(bar, "gradient");
      if (!crowded || layer % (middles.length - 1) === 0) this.text(sizes[layer], x, floor + 11, "center", "ink");
    });
    const [x, most] = [end + 8, this.width - end - 8];
    this.text("gradient", x, floor - 13, "left", "gradient", most);
    this.text(most > 95 ? "size, log scale" : "size", x, floor + 2, "left", "gradient", most);
  }

  // In the corner above the inputs, if it is free.
  key() {
    if (this.columns[0][0].y < 52 || this.columns[1][0].x < 110) return;
    for (const [colour, words, y] of [["positive", "weight > 0", 10], ["negative", "weight < 0", 27]]) {
      this.stroke(new Path2D(`M1 ${y}h14`), colour, 3);
      this.text(words, 20, y, "left");
    }
  }
}
