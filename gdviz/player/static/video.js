// Writes a video. The browser encodes the frames, however long each takes; this puts them in an MP4 or a WebM file.
const BITS_A_SECOND = 4e6;

// Whole numbers of so many bytes each, with the highest byte first.
function bigEndian(length, ...numbers) {
  return new Uint8Array(numbers.flatMap((number) => Array.from({ length }, (_, i) => Math.floor(number / 256 ** (length - 1 - i)) % 256)));
}

// Both formats are trees of labelled lengths. ISO 14496-12 names the fields of this one.
function mp4File({ width, height, perSecond }, chunks, { description }) {
  const box = (name, ...parts) => new Blob([bigEndian(4, 8 + new Blob(parts).size), name, ...parts]);
  const words = (...numbers) => bigEndian(4, ...numbers);
  const zeros = (length) => new Uint8Array(length);
  const [one, frames] = [0x10000, chunks.length]; // 1 in fixed point
  const upright = words(one, 0, 0, 0, one, 0, 0, 0, 0x40000000);
  const times = words(0, 0, 0, perSecond, frames);
  const keys = chunks.flatMap(({ key }, i) => (key ? [i + 1] : []));
  const kind = box("ftyp", "isom", words(0), "isomavc1mp41");
  const picture = [words(0, 1), zeros(16), bigEndian(2, width, height), words(72 * one, 72 * one, 0), bigEndian(2, 1), zeros(32)];
  const samples = box(
    "stbl",
    box("stsd", words(0, 1), box("avc1", ...picture, bigEndian(2, 24, 0xffff), box("avcC", description))),
    box("stts", words(0, 1, frames, 1)), // each frame lasts one tick
    box("stss", words(0, keys.length, ...keys)),
    box("stsc", words(0, 1, 1, frames, 1)), // they lie end to end,
    box("stsz", words(0, 0, frames, ...chunks.map(({ bytes }) => bytes.length))),
    box("stco", words(0, 1, kind.size + 8)), // from here
  );
  const media = box(
    "mdia",
    box("mdhd", times, bigEndian(2, 0x55c4, 0)), // in no language
    box("hdlr", words(0, 0), "vide", zeros(13)),
    box("minf", box("vmhd", words(1, 0, 0)), box("dinf", box("dref", words(0, 1), box("url ", words(1)))), samples),
  );
  const track = box("trak", box("tkhd", words(3, 0, 0, 1, 0, frames), zeros(16), upright, words(width * one, height * one)), media);
  const movie = box("moov", box("mvhd", times, words(one, 0x1000000, 0, 0), upright, zeros(24), words(2)), track);
  return new Blob([kind, box("mdat", ...chunks.map(({ bytes }) => bytes)), movie], { type: "video/mp4" });
}

// RFC 9559 names these elements. Times are in milliseconds, and one cluster holds up to 32 seconds.
function webmFile({ width, height, perSecond }, chunks, { colorSpace }) {
  const tag = (id, ...parts) => new Blob([bigEndian(Math.ceil(Math.log2(id) / 8), id), bigEndian(4, 2 ** 28 + new Blob(parts).size), ...parts]);
  const whole = (id, number) => tag(id, bigEndian(4, number));
  const duration = new DataView(new ArrayBuffer(8));
  duration.setFloat64(0, (1000 * chunks.length) / perSecond);
  const header = tag(0x1a45dfa3, tag(0x4282, "webm"), whole(0x4287, 2), whole(0x4285, 2));
  const info = tag(0x1549a966, whole(0x2ad7b1, 1e6), tag(0x4489, duration), tag(0x4d80, "gdviz"), tag(0x5741, "gdviz"));
  const [matrix, range] = [colorSpace?.matrix === "bt709" ? 1 : 6, colorSpace?.fullRange ? 2 : 1];
  const colour = tag(0x55b0, whole(0x55b1, matrix), whole(0x55b9, range), whole(0x55ba, 13), whole(0x55bb, 1)); // of sRGB
  const picture = tag(0xe0, whole(0xb0, width), whole(0xba, height), colour);
  const tracks = tag(0x1654ae6b, tag(0xae, whole(0xd7, 1), whole(0x73c5, 1), whole(0x83, 1), tag(0x86, "V_VP8"), picture));
  const block = ({ key, bytes }, i) => tag(0xa3, bigEndian(1, 0x81), bigEndian(2, (1000 * i) / perSecond), bigEndian(1, key ? 0x80 : 0), bytes);
  const cluster = tag(0x1f43b675, whole(0xe7, 0), ...chunks.map(block));
  return new Blob([header, tag(0x18538067, info, tracks, cluster)], { type: "video/webm" });
}

// H.264's baseline profile keeps the frames in order, and plays in every slide program.
const VIDEO_FORMATS = { MP4: { codec: "avc1.42001f", file: mp4File }, WebM: { codec: "vp8", file: webmFile } };

function encoding({ width, height, perSecond }, format) {
  return { codec: VIDEO_FORMATS[format].codec, width, height, framerate: perSecond, bitrate: BITS_A_SECOND };
}

// The first format that this browser can encode, if there is one.
export async function videoFormat(shape) {
  for (const format of window.VideoEncoder ? Object.keys(VIDEO_FORMATS) : []) {
    if ((await VideoEncoder.isConfigSupported(encoding(shape, format))).supported) return format;
  }
  return null;
}

export class VideoWriter {
  constructor(shape, format) {
    Object.assign(this, { shape, format, chunks: [], count: 0 });
    const output = (chunk, { decoderConfig } = {}) => {
      const bytes = new Uint8Array(chunk.byteLength);
      chunk.copyTo(bytes);
      this.chunks.push({ bytes, key: chunk.type === "key" });
      this.decoding ??= decoderConfig;
    };
    this.encoder = new VideoEncoder({ output, error: () => this.wake?.() }); // it has closed, so the next call throws
    this.encoder.ondequeue = () => this.wake?.();
    this.encoder.configure(encoding(shape, format));
  }

  // The picture stays for so many frames.
  async add(picture, frames) {
    const duration = 1e6 / this.shape.perSecond;
    for (const end = this.count + frames; this.count < end; this.count++) {
      const frame = new VideoFrame(picture, { timestamp: this.count * duration, duration });
      this.encoder.encode(frame, { keyFrame: this.count % (4 * this.shape.perSecond) === 0 });
      frame.close();
      if (this.encoder.encodeQueueSize > 4) await new Promise((wake) => Object.assign(this, { wake }));
    }
  }

  async finish() {
    await this.encoder.flush();
    return VIDEO_FORMATS[this.format].file(this.shape, this.chunks, this.decoding);
  }

  close() {
    if (this.encoder.state !== "closed") this.encoder.close();
  }
}
