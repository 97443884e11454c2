// A run at one frame, as Plotly traces. Plotly draws them at rest, and the canvas draws the same ones in motion.
import { lastUpTo } from "./dom.js";

const JOURNEY = 30; // the first steps stay bold, since most of the way is covered in them
const RECENT = 8;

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

function trail(mark, frame) {
  const gone = mark.leavesAt !== null && frame >= mark.leavesAt;
  const end = (gone ? mark.leavesAt : frame) + 1;
  const { line, marker } = mark.trace;
  const ring = { color: "@paper", width: 1.5 };
  const head = gone
    ? piece(mark, end - 2, end, {
        mode: "markers",
        hoverinfo: "skip",
        hovertemplate: undefined,
        marker: { ...marker, symbol: "arrow", angleref: "previous", size: [0, 20] },
      })
    : piece(mark, end - 1, end, { mode: "markers", marker: { ...marker, size: marker.size * 1.9, line: ring } });
  if (mark.kind === "curve") return [piece(mark, 0, end, { showlegend: mark.trace.showlegend ?? true }), head];
  const early = Math.min(end - (gone ? 1 : 0), JOURNEY + 1);
  const late = Math.max(early - 1, end - RECENT - 1);
  return [
    piece(mark, early - 1, late + 1, { opacity: 0.4, line: { ...line, width: line.width * 0.55 } }),
    piece(mark, 0, early, { mode: "lines+markers", showlegend: true }),
    piece(mark, late, end, {}),
    head,
  ];
}

export function tracesAt(track, clock, panel) {
  const frame = lastUpTo(track.clock, clock);
  return track.marks.flatMap((mark) => {
    if (mark.panel !== panel) return [];
    if (mark.kind !== "shape") return trail(mark, frame);
    const at = mark.frames ? lastUpTo(mark.frames, frame) : frame;
    return [{ ...mark.trace, ...slice(mark, at * mark.size, (at + 1) * mark.size) }];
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
