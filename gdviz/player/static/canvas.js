// Draws scatter traces on a canvas, which is quick enough to do in every frame.
const DASHES = { dash: [3, 3], dot: [1, 1], dashdot: [3, 1, 1, 1], longdash: [5, 5], longdashdot: [5, 2, 1, 2] };
// Corners, their distance from the centre, and the turn of the first one.
const POLYGONS = {
  square: [4, 1.41, 0.125],
  diamond: [4, 1.3, 0],
  "triangle-up": [3, 1.2, 0],
  "triangle-down": [3, 1.2, 0.5],
  pentagon: [5, 1.05, 0],
  star: [10, 1.4, 0],
};

// The one place that reads Plotly's private fields: where a panel's data lies on the screen.
export function screenMap(plot) {
  const full = plot._fullLayout;
  const scene = full?.scene?._scene;
  if (scene?.glplot) {
    const { model, view, projection } = scene.glplot.cameraParams;
    const times = (m, v) => [0, 1, 2, 3].map((i) => m[i] * v[0] + m[4 + i] * v[1] + m[8 + i] * v[2] + m[12 + i] * v[3]);
    const [sx, sy, sz] = scene.dataScale;
    const place = (x, y, z) => {
      const [u, v, , w] = times(projection, times(view, times(model, [x * sx, y * sy, z * sz, 1])));
      return [((1 + u / w) * full.width) / 2, ((1 - v / w) * full.height) / 2];
    };
    return { box: [0, 0, full.width, full.height], place };
  }
  const { xaxis, yaxis } = full ?? {};
  if (!xaxis?._length || full.scene) return null;
  return {
    box: [xaxis._offset, yaxis._offset, xaxis._length, yaxis._length],
    place: (x, y) => [xaxis._offset + xaxis.c2p(x), yaxis._offset + yaxis.c2p(y)],
    data: (left, top) => [xaxis.p2c(left - xaxis._offset), yaxis.p2c(top - yaxis._offset)],
  };
}

function outline(pen, symbol, [x, y], size, from) {
  const radius = size / 2;
  if (symbol === "arrow") {
    const back = Math.atan2(from[1] - y, from[0] - x);
    pen.moveTo(x, y);
    for (const turn of [-0.46, 0.46]) pen.lineTo(x + size * Math.cos(back + turn), y + size * Math.sin(back + turn));
  } else if (POLYGONS[symbol]) {
    const [corners, reach, first] = POLYGONS[symbol];
    for (let i = 0; i < corners; i++) {
      const turn = 2 * Math.PI * (first + i / corners);
      const length = radius * reach * (symbol === "star" && i % 2 ? 0.4 : 1);
      pen[i ? "lineTo" : "moveTo"](x + length * Math.sin(turn), y - length * Math.cos(turn));
    }
  } else {
    pen.moveTo(x + radius, y);
    pen.arc(x, y, radius, 0, 2 * Math.PI);
  }
  pen.closePath();
}

function drawTrace(pen, map, trace) {
  const points = Array.from(trace.x, (x, i) => {
    const point = map.place(x, trace.y[i], trace.z?.[i]);
    return Number.isFinite(point[0] + point[1]) ? point : null;
  });
  const thin = trace.type === "scatter3d" ? 0.5 : 1; // WebGL measures lines and markers differently
  pen.globalAlpha = trace.opacity ?? 1;
  if (trace.mode.includes("lines")) {
    const { color, width, dash, shape } = trace.line;
    pen.beginPath();
    points.forEach((point, i) => {
      if (shape === "hv" && point && points[i - 1]) pen.lineTo(point[0], points[i - 1][1]);
      if (point) pen[points[i - 1] ? "lineTo" : "moveTo"](...point);
    });
    const inPixels = dash?.match(/\d+/g)?.map(Number);
    pen.setLineDash(inPixels ?? (DASHES[dash] ?? []).map((length) => length * Math.max(width, 3)));
    Object.assign(pen, { strokeStyle: color, lineWidth: width * thin, lineJoin: "bevel" });
    pen.stroke();
    pen.setLineDash([]);
  }
  if (trace.mode.includes("markers") && trace.marker.color) {
    const { color, size, symbol, line } = trace.marker;
    pen.beginPath();
    points.forEach((point, i) => {
      const across = (size[i] ?? size) / thin;
      if (point && across) outline(pen, symbol, point, across, points[i - 1] ?? point);
    });
    pen.fillStyle = color;
    pen.fill();
    if (line) {
      Object.assign(pen, { strokeStyle: line.color, lineWidth: line.width });
      pen.stroke();
    }
  }
}

export function drawTraces(pen, map, traces) {
  pen.beginPath();
  pen.rect(...map.box);
  pen.clip();
  for (const trace of traces) drawTrace(pen, map, trace);
}

// As much of the words as fits in a width.
export function shortened(pen, words, most) {
  let shown = words;
  for (let kept = words.length - 1; kept > 0 && pen.measureText(shown).width > most; kept--) shown = `${words.slice(0, kept)}…`;
  return shown;
}

export function paint(canvas, plot, traces) {
  const map = screenMap(plot);
  if (!map) return;
  const ratio = window.devicePixelRatio || 1;
  const [width, height] = [plot.layout.width, plot.layout.height].map((length) => Math.round(length * ratio));
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  const pen = canvas.getContext("2d");
  pen.clearRect(0, 0, width, height);
  pen.save();
  pen.scale(ratio, ratio);
  drawTraces(pen, map, traces);
  pen.restore();
}
