// The learning-rate dial. While it is dragged it only picks among runs that Python has already made.
import { button, element, lastUpTo, shortNumber } from "./dom.js";

const NOTCHES = 2000;

export class Dial {
  constructor(player) {
    this.player = player;
    this.slider = element("input", {
      type: "range",
      min: 0,
      max: NOTCHES,
      "aria-label": "Learning rate",
      oninput: () => this.pick(this.rateAt(this.slider.value / NOTCHES)),
      onchange: () => this.release(),
      onkeydown: (event) => this.nudge(event),
      onkeyup: () => this.release(),
      onpointerdown: () => {
        this.held = true;
      },
      onpointerup: () => this.release(),
      onpointercancel: () => this.release(),
    });
    this.typed = element("input", {
      type: "text",
      class: "gd-typed",
      "aria-label": "Type a learning rate",
      title: "A number, auto or best; or one for each run, separated by commas",
      onchange: () => this.type(),
    });
    this.presets = element("div", { class: "gd-presets" });
    this.names = element("div", { class: "gd-names" });
    this.bands = element("div", { class: "gd-bands" });
    this.ticks = element("div", { class: "gd-ticks" });
    const label = element("label", { title: "How big a step each update takes" }, "Learning rate", this.typed);
    const track = element("div", { class: "gd-track" }, this.bands, this.ticks, this.slider);
    this.node = element("div", { class: "gd-dial" }, element("div", {}, label, this.presets), this.names, track);
  }

  share(rate) {
    const [low, high] = this.player.payload.dial.span;
    return Math.min(1, Math.max(0, Math.log(rate / low) / Math.log(high / low)));
  }

  rateAt(share) {
    const [low, high] = this.player.payload.dial.span;
    return low * (high / low) ** share;
  }

  at(rate, tag, attributes, ...children) {
    return element(tag, { ...attributes, style: `left:${100 * this.share(rate)}%;${attributes.style ?? ""}` }, ...children);
  }

  update() {
    const { payload, sweep } = this.player;
    const [low, high] = payload.dial.span;
    const ticks = [];
    const every = Math.ceil(Math.log10(high / low) / 9);
    for (let power = Math.ceil(Math.log10(low)); power <= Math.log10(high); power++) {
      if (power % every === 0) ticks.push(this.at(10 ** power, "span", {}, shortNumber(10 ** power)));
    }
    this.ticks.replaceChildren(...ticks);
    const rated = payload.runs.flatMap((run, index) => (run.rate === null ? [] : [{ run, index }]));
    this.node.style.setProperty("--bands", rated.length);
    this.node.dataset.bands = rated.length;
    this.names.replaceChildren(...rated.map(({ run }) => element("span", { style: `color:var(--${run.colour})` }, run.label)));
    this.bands.replaceChildren(...rated.map(({ run, index }) => this.band(run, index, sweep)));
    this.node.dataset.live = Boolean(sweep);
    this.slider.title = sweep || payload.sweep ? "" : "This job is large, so the runs follow when you let go";

    const choose = (text, title, event) => button(text, title, () => this.player.send(event));
    const buttons = payload.editable
      ? [
          ...payload.dial.presets.map((name) => choose(name, `Show what “${name}” looks like`, { preset: name })),
          choose("Auto", "A safe rate for each run, worked out from the problem", { rate: "auto" }),
          choose("Best", "Tune each run's rate, for a fair race", { rate: "best" }),
        ]
      : Object.entries(sweep?.presets ?? {}).map(([name, rate]) => button(name, "", () => this.pick(rate)));
    if (!payload.editable && sweep) buttons.push(button("As saved", "", () => this.player.preview(null)));
    const key = buttons.map((made) => made.textContent).join();
    if (key !== this.presets.dataset.key) this.presets.replaceChildren(...buttons); // else keep the keyboard's focus
    this.presets.dataset.key = key;
    this.slider.disabled = this.typed.disabled = !payload.editable && !sweep;
    this.show();
  }

  band(run, index, sweep) {
    const band = element("div", { class: "gd-band" });
    const runs = sweep?.runs[index] ?? [];
    let from = 0;
    runs.forEach(({ verdict }, i) => {
      if (runs[i + 1]?.verdict === verdict) return;
      const to = runs[i + 1] ? this.share(Math.sqrt(sweep.rates[i] * sweep.rates[i + 1])) : 1;
      const style = `left:${100 * from}%;width:${100 * (to - from)}%;--verdict:var(--${verdict})`;
      band.append(element("i", { "data-verdict": verdict, style }, to - from > 0.075 && verdict.replace("-", " ")));
      from = to;
    });
    const limit = sweep?.limits[index];
    if (limit) band.append(this.at(limit.rate, "b", { class: "gd-limit", title: limit.text }));
    band.append(this.at(run.rate, "b", { class: "gd-own" }));
    return band;
  }

  // Put the handle and the typed value where the runs on screen are.
  show() {
    const { payload, swept, sweep } = this.player;
    const rates = swept === null ? payload.runs.flatMap((run) => run.rate ?? []) : [sweep.rates[swept]];
    const shared = new Set(rates).size === 1;
    this.node.dataset.shared = shared;
    if (!this.held) this.slider.value = NOTCHES * this.share(Math.max(...rates));
    this.slider.setAttribute("aria-valuetext", rates.map(shortNumber).join(", "));
    if (this.held && !sweep) return;
    this.typed.value = swept === null ? payload.dial.typed : String(rates[0]);
  }

  pick(rate) {
    const { sweep } = this.player;
    if (!sweep) {
      this.chosen = Number(rate.toPrecision(2));
      this.typed.value = String(this.chosen);
      this.node.dataset.shared = true;
      return;
    }
    const below = lastUpTo(sweep.rates, rate);
    const swept = rate * rate > sweep.rates[below] * (sweep.rates[below + 1] ?? Infinity) ? below + 1 : below;
    this.chosen = sweep.rates[swept];
    this.player.preview(swept);
  }

  nudge(event) {
    const way = { ArrowLeft: -1, ArrowDown: -1, ArrowRight: 1, ArrowUp: 1 }[event.key];
    if (!way) return;
    event.preventDefault();
    const rates = this.player.sweep?.rates;
    const now = Number(this.typed.value) || this.rateAt(this.slider.value / NOTCHES);
    const next = way > 0 ? rates?.find((rate) => rate > now) : rates?.findLast((rate) => rate < now);
    this.pick(rates ? (next ?? now) : now * 1.25 ** way);
  }

  release() {
    this.held = false;
    if (this.chosen) this.player.send({ rate: this.chosen });
    this.chosen = null;
  }

  type() {
    if (this.player.payload.editable) this.player.send({ rate: this.typed.value });
    else if (Number(this.typed.value) > 0) this.pick(Number(this.typed.value));
    else this.show();
  }
}
