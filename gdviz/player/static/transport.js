// Play, pause, step and scrub. Time runs on a log scale: slowly at first, where most of the journey is.
import { offerAnimation } from "./animation.js";
import { button, element, folded, lastUpTo, setText, shortNumber } from "./dom.js";

const SECONDS = 12; // for a whole run, at speed 1
const TICKS = 10000;

export class Transport {
  constructor(player) {
    this.player = player;
    this.clock = Infinity; // at the end, whatever the run's length
    const control = (text, label, action) => button(text, label, action, { "aria-label": label.replace(/ \(.*/, "") });
    this.playButton = button("Play", "Play or pause (Space)", () => this.toggle(), { class: "gd-play" });
    this.scrubber = element("input", {
      type: "range",
      min: 0,
      max: TICKS,
      "aria-label": "Position in the run",
      oninput: () => this.seek(this.clockAt(this.scrubber.value / TICKS)),
    });
    this.readout = element("output", { "aria-live": "off" });
    const speeds = [0.25, 0.5, 1, 2, 4].map((value) => element("option", { value, selected: value === 1 }, `${value}×`));
    this.speed = element("select", { "aria-label": "Speed", title: "Speed" }, ...speeds);
    this.keeping = element("span", { class: "gd-group" });
    this.position = element(
      "span",
      { class: "gd-position" },
      control("◀", "Step back (←)", () => this.step(-1)),
      this.readout,
      control("▶", "Step forward (→)", () => this.step(1)),
    );
    const more = element(
      "span",
      { class: "gd-group" },
      control("|◀", "Back to the start (Home)", () => this.seek(0)),
      control("▶|", "To the end (End)", () => this.seek(Infinity)),
      this.speed,
      this.keeping,
      button("Animation", "Save a GIF or a video for slides", () => offerAnimation(player)),
    );
    this.node = element(
      "div",
      { class: "gd-transport" },
      this.playButton,
      this.scrubber,
      this.position,
      ...folded("⋯", "More playback controls", more),
      button("Present", "Full screen, with large type (F)", () => player.present(), { class: "gd-present" }),
    );
  }

  get scale() {
    const { first, last } = this.player.payload.clock;
    return { knee: 2 * first, length: Math.log1p(last / (2 * first)), last };
  }

  clockAt(share) {
    return share >= 1 ? Infinity : this.scale.knee * Math.expm1(share * this.scale.length);
  }

  get share() {
    return Math.min(1, Math.log1p(this.clock / this.scale.knee) / this.scale.length);
  }

  seek(clock) {
    this.playing = false;
    this.clock = clock;
    this.player.moved();
  }

  // To the nearest moment, that way, at which any run makes an update.
  step(way) {
    const clocks = this.player.tracks.map((track) => track.clock);
    const now = Math.max(...clocks.map((clock) => clock[lastUpTo(clock, this.clock)]));
    const near = clocks.map((clock) => (way > 0 ? clock.find((c) => c > now) : clock.findLast((c) => c < now)));
    const found = near.filter((clock) => clock !== undefined);
    this.seek(way > 0 ? Math.min(...found) : Math.max(0, ...found));
  }

  toggle() {
    this.playing = !this.playing;
    if (this.playing && this.share >= 1) this.clock = 0;
    this.since = performance.now();
    this.player.moved();
  }

  advance(now) {
    // Where motion is unwelcome, playback shows a still picture each second instead.
    const pause = matchMedia("(prefers-reduced-motion: reduce)").matches ? 1000 : 0;
    if (!this.playing || now - this.since < pause) return;
    const elapsed = Math.min(Math.max(now - this.since, 0), pause + 100) / 1000;
    this.since = now;
    this.clock = this.clockAt(this.share + (elapsed * this.speed.value) / SECONDS);
    this.playing = this.clock < Infinity;
  }

  // What the readout says at a moment.
  wording(moment) {
    const { unit, epoch } = this.player.payload.clock;
    const clock = Math.min(moment, Math.max(...this.player.tracks.map((track) => track.clock.at(-1))));
    const counted = (passed) => Math.floor(passed).toLocaleString("en");
    const whole = counted(clock);
    const epochs = (passed) => `epoch ${passed < 100 ? passed.toFixed(passed < 1 ? 2 : 1) : counted(passed)}`;
    const text = { seconds: `${shortNumber(clock * 1000)} ms`, steps: `step ${whole}`, updates: `update ${whole}` };
    if (unit === "rows") text.rows = `${epochs(Math.floor(clock) / epoch)} · ${whole} rows`;
    return text[unit] ?? epochs(clock);
  }

  show() {
    const { unit } = this.player.payload.clock;
    setText(this.readout, this.wording(this.clock));
    if (this.position.dataset.unit !== unit) this.position.dataset.unit = unit;
    if (this.clock < Infinity) this.position.classList.toggle("gd-stepping", true);
    setText(this.playButton, this.playing ? "Pause" : "Play");
    this.scrubber.value = this.share * TICKS;
  }
}
