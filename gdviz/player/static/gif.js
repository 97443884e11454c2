// Writes a looping GIF. Browsers can read the format but not write it.
const GIF_COLOURS = 255; // after index 0, which is clear: it leaves a pixel as the last frame had it
const CLEAR_CODE = 256;
const LZW_CODES = 4096;

function pixelsOf(canvas) {
  return new Uint32Array(canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data.buffer);
}

function redGreenBlue(pixel) {
  return [pixel & 255, (pixel >> 8) & 255, (pixel >> 16) & 255];
}

function squaredDistance(one, other) {
  return (one[0] - other[0]) ** 2 + (one[1] - other[1]) ** 2 + (one[2] - other[2]) ** 2;
}

// Each colour that is picked is the one that the palette so far serves worst, given how common it is.
function paletteFor(pictures) {
  const counts = new Map();
  for (const picture of pictures) {
    const pixels = pixelsOf(picture);
    for (let i = 0; i < pixels.length; i += 7) counts.set(pixels[i], (counts.get(pixels[i]) ?? 0) + 1);
  }
  const colours = Array.from(counts, ([pixel, count]) => ({ rgb: redGreenBlue(pixel), weight: count ** 0.75, error: 1e6 }));
  return Array.from({ length: GIF_COLOURS }, () => {
    const { rgb } = colours.reduce((worst, colour) => (colour.weight * colour.error > worst.weight * worst.error ? colour : worst));
    for (const colour of colours) colour.error = Math.min(colour.error, squaredDistance(colour.rgb, rgb));
    return rgb;
  });
}

// LZW: each code stands for a string of indices, and each one written defines another, one index longer.
function lzw(indices) {
  const longer = new Uint16Array(LZW_CODES * 256); // by a string's code and the index that follows it
  const bytes = [];
  let [next, waiting, bits] = [CLEAR_CODE + 2, 0, 0];
  const write = (code) => {
    waiting |= code << bits;
    bits += Math.min(32 - Math.clz32(next - 1), 12);
    for (; bits >= 8; bits -= 8, waiting >>= 8) bytes.push(waiting & 255);
  };
  write(CLEAR_CODE);
  let string = indices[0];
  for (let i = 1; i < indices.length; i++) {
    const place = indices[i] * LZW_CODES + string;
    if (longer[place]) {
      string = longer[place];
      continue;
    }
    write(string);
    string = indices[i];
    if (next < LZW_CODES) {
      longer[place] = next++;
    } else {
      write(CLEAR_CODE);
      longer.fill(0);
      next = CLEAR_CODE + 2;
    }
  }
  write(string);
  next++; // a reader defines a code after the last string too
  write(CLEAR_CODE + 1); // the end
  return [...bytes, waiting];
}

function twoBytes(number) {
  return [number & 255, number >> 8];
}

export class GifWriter {
  // All frames share one palette, made from the `samples`, so that what stands still does not flicker.
  constructor({ width, height, perSecond }, samples) {
    this.perSecond = perSecond;
    this.size = [...twoBytes(width), ...twoBytes(height)];
    this.palette = paletteFor(samples);
    this.indices = new Uint8Array(1 << 24); // of each colour met so far
    this.shown = new Uint32Array(width * height);
    this.parts = ["GIF89a"];
    this.write(...this.size, 0xf7, 0, 0); // a palette of 256 follows
    this.write(0, 0, 0, ...this.palette.flat());
    this.write(0x21, 0xff, 11, ...new TextEncoder().encode("NETSCAPE2.0"), 3, 1, 0, 0, 0); // loop for ever
  }

  write(...bytes) {
    this.parts.push(new Uint8Array(bytes));
  }

  nearest(pixel) {
    const rgb = redGreenBlue(pixel);
    const distances = this.palette.map((colour) => squaredDistance(colour, rgb));
    return 1 + distances.indexOf(Math.min(...distances));
  }

  // The picture stays for so many frames.
  add(picture, frames) {
    const { shown, indices } = this;
    const pixels = pixelsOf(picture);
    const changes = new Uint8Array(pixels.length);
    for (let i = 0; i < pixels.length; i++) {
      if (pixels[i] === shown[i]) continue;
      const colour = pixels[i] & 0xffffff;
      indices[colour] ||= this.nearest(colour);
      changes[i] = indices[colour];
    }
    this.shown = pixels;
    this.write(0x21, 0xf9, 4, 0b101, ...twoBytes((100 * frames) / this.perSecond), 0, 0); // it stays, and index 0 is clear
    this.write(0x2c, 0, 0, 0, 0, ...this.size, 0, 8); // it fills the picture, with indices of 8 bits
    const bytes = lzw(changes);
    for (let at = 0; at < bytes.length; at += 255) this.write(Math.min(255, bytes.length - at), ...bytes.slice(at, at + 255));
    this.write(0);
  }

  finish() {
    return new Blob([...this.parts, ";"], { type: "image/gif" });
  }
}
