// A run at one frame, as Plotly traces. Plotly draws them at rest, and the canvas draws the same ones in motion.
import { lastUpTo } from "./dom.js";

const RECENT = 8; // the latest steps stay bold, where older ones have faded
// A cloud that shrinks: where each stage begins and ends, as shares of the run, and its opacity.
const STAGES = [[0, 0.08, 0.18], [0.08, 0.2, 0.5], [0.2, 1, 1]];

function slice(mark, from, to) {
  const points = {};
  ["x", "y", "z"].slice(0, mark.axes).forEach((name, axis) => {
    points[name] = new Float64Array(Math.max(to - from, 0));
    for (let i = from; i < to; i++) points[name][i - from] = mark.points[i * mark.axes + axis];
  });
  return points;
}

function piece(mark, from, to, looks) {
  const hover = mark.hover ? { customdata: mark.hover.slice(from, to) } : {};
  return { ...mark.trace, ...slice(mark, from, to), ...hover, showlegend: false, ...looks };
}

function arrow({ trace }, tail, tip) {
  const color = (trace.line ?? trace.marker).color;
  const marker = { color, symbol: "arrow", angleref: "previous", size: [0, 20], opacity: 1 };
  return { type: "scatter", mode: "markers", marker, hoverinfo: "skip", showlegend: false, x: [tail[0], tip[0]], y: [tail[1], tip[1]] };
}

// Where a trail that has left the picture last crossed its edge: an arrow there, and how many points came before it.
function exit(mark, frame, view) {
  const place = (i) => view.toUnit([mark.points[2 * i], mark.points[2 * i + 1]]);
  const inside = (i) => place(i).every((unit) => Math.abs(unit) <= 1);
  if (!view || mark.axes !== 2 || inside(frame)) return null;
  let last = frame - 1;
  while (last >= 0 && !inside(last)) last--;
  if (last < 0) return null;
  const [from, to] = [place(last), place(last + 1)];
  if (mark.trace.line.shape === "hv") from[0] = Math.min(to[0], 1);
  const shares = to.map((unit, i) => (Math.abs(unit) > 1 ? (Math.sign(unit) - from[i]) / (unit - from[i]) : 1));
  const along = (share) => view.fromUnit(from.map((unit, i) => unit + share * (to[i] - unit)));
  const [tail, tip] = [along(Math.min(...shares) * 0.5 - 1e-3), along(Math.min(...shares) * 0.999)];
  return { end: last + 2, arrow: arrow(mark, tail, tip) };
}

// A fitted line or a boundary that lies wholly beyond an edge of the picture leaves an arrow on that edge, `along` from its middle.
function departure(mark, shape, view, along) {
  if (!view || !mark.trace.name) return [];
  const [across, up] = [shape.x, shape.y].map((values, axis) => {
    const units = values.map((value) => view.toUnit([value, value])[axis]).filter(Number.isFinite);
    const side = Math.sign(units[0]);
    const nearest = Math.min(...units.map((unit) => (shape.mode === "lines" ? side * unit : Math.abs(unit))));
    return { side, nearest: units.length ? nearest : 0 };
  });
  if (Math.max(across.nearest, up.nearest) <= 1) return [];
  const place = (share) => view.fromUnit(across.nearest > up.nearest ? [share * across.side, along] : [along, share * up.side]);
  return [arrow(mark, place(0), place(0.999))];
}

// The part of a path that only circles about. Under a decaying rate it darkens as it goes, or its end would be lost in it.
function cloud(mark, updates, from, to) {
  const line = { ...mark.trace.line, width: mark.trace.line.width * 0.55 };
  if (!mark.calms) return [piece(mark, from, to, { opacity: 0.4, line })];
  const edge = (share) => Math.min(to, Math.max(from, lastUpTo(updates, share * updates.at(-1)) + 1));
  return STAGES.map(([begins, ends, opacity]) => piece(mark, Math.max(from, edge(begins) - 1), edge(ends), { opacity, line }));
}

function trail(mark, updates, frame, view) {
  const gone = exit(mark, frame, view);
  const end = gone?.end ?? frame + 1;
  const { marker } = mark.trace;
  const larger = { ...marker, size: marker.size * 1.9, line: { color: "@paper", width: 1.5 } };
  const head = gone?.arrow ?? piece(mark, end - 1, end, { mode: "markers", marker: larger });
  if (mark.kind === "curve") return [piece(mark, 0, end, { showlegend: mark.trace.showlegend ?? true }), head];
  const journey = Math.min(end, (mark.hoversFrom ?? end) + 1);
  const recent = Math.max(journey - 1, end - RECENT - 1);
  return [
    ...cloud(mark, updates, journey - 1, recent + 1),
    piece(mark, 0, journey, { showlegend: true }),
    piece(mark, 0, Math.min(journey, mark.dotted + 1), { mode: "markers" }),
    piece(mark, recent, end, {}),
    head,
  ].filter((trace) => trace === head || trace.showlegend || trace.x.length > 1);
}

export function tracesAt(track, clock, panel, view, along) {
  const frame = lastUpTo(track.clock, clock);
  return track.marks.flatMap((mark) => {
    if (mark.panel !== panel) return [];
    if (mark.kind !== "shape") return trail(mark, track.updates, frame, view);
    const at = mark.frames ? lastUpTo(mark.frames, frame) : frame;
    const shape = { ...mark.trace, ...slice(mark, at * mark.size, (at + 1) * mark.size) };
    return [shape, ...departure(mark, shape, view, along)];
  });
}

// A copy with colour names replaced by the theme's colours, and lines, markers and type scaled for presenting.
export function dressed(value, look, key = "") {
  if (typeof value === "string") return key.includes("color") && value[0] === "@" ? look.colours[value.slice(1)] : value;
  if (typeof value === "number") return key === "width" || key === "size" ? value * look.scale : value;
  if (value === null || typeof value !== "object" || ArrayBuffer.isView(value)) return value;
  if (["z", "customdata", "contours"].includes(key) && !value.z) return value;
  if (Array.isArray(value)) return value.map((item) => dressed(item, look, key));
  return Object.fromEntries(Object.entries(value).map(([name, item]) => [name, dressed(item, look, name)]));
}
