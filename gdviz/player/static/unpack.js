// Reads what gdviz/player/packing.py writes. A two-dimensional array becomes a list of rows, as Plotly wants.
export function unpack(bytes) {
  const buffer = bytes.slice().buffer; // a copy starts on an 8-byte boundary
  const start = 4 + new DataView(buffer).getUint32(0, true);
  const revive = (value) => {
    if (value === null || typeof value !== "object") return value;
    if (!value.$array) {
      for (const key of Object.keys(value)) value[key] = revive(value[key]);
      return value;
    }
    const [bits, offset, rows, columns] = value.$array;
    const all = new { 8: Int8Array, 32: Float32Array, 64: Float64Array }[bits](buffer, start + offset, rows * (columns ?? 1));
    if (columns === undefined) return all;
    return Array.from({ length: rows }, (_, i) => Array.from(all.subarray(i * columns, (i + 1) * columns)));
  };
  return revive(JSON.parse(new TextDecoder().decode(new Uint8Array(buffer, 4, start - 4))));
}
