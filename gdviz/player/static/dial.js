// The learning-rate dial. While it is dragged it only picks among runs that Python has already made.
import { runName } from "./cards.js";
import { button, element, folded, lastUpTo, setText, shortNumber } from "./dom.js";

const NOTCHES = 2000;
const FIRST_PRESETS = ["Good", "Too slow", "Explodes"]; // the rest are folded away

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
      title: "A number such as 0.1 or 1/6, auto, best or bold; or one for each run, separated by commas. A lone method runs at each",
      onchange: () => this.type(),
    });
    this.presets = element("span", { class: "gd-group" });
    this.morePresets = element("span", { class: "gd-group" });
    this.names = element("div", { class: "gd-names" });
    this.bands = element("div", { class: "gd-bands" });
    this.ticks = element("div", { class: "gd-ticks" });
    const label = element("label", { title: "How big a step each update takes" }, "Learning rate", this.typed);
    const presets = element("div", { class: "gd-presets" }, this.presets, ...folded("⋯", "More presets", this.morePresets));
    const track = element("div", { class: "gd-track" }, this.bands, this.ticks, this.slider);
    this.node = element("div", { class: "gd-dial" }, label, element("div", { class: "gd-scale" }, this.names, track), presets);
    this.failure = element("div", { class: "gd-failure", role: "status" });
  }

  sayWhyNotLive(reason, retry) {
    const text = `⚠ The dial's preview could not be loaded: ${reason}. The runs still follow when you let go.`;
    this.failure.replaceChildren(...(reason ? [text, button("Try again", null, retry)] : []));
  }

  // The runs whose rate the dial sets.
  get moving() {
    const { runs, dial } = this.player.payload;
    return runs.slice(dial.fixed.length);
  }

  // What the rate setting becomes when the dial is at `rate`.
  setting(rate) {
    return [...this.player.payload.dial.fixed, rate];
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
    const every = Math.ceil(Math.log10(high / low) / Math.min(9, this.player.node.clientWidth / 90));
    for (let power = Math.ceil(Math.log10(low)); power <= Math.log10(high); power++) {
      if (power % every === 0) ticks.push(this.at(10 ** power, "span", {}, shortNumber(10 ** power)));
    }
    this.ticks.replaceChildren(...ticks);
    const rated = this.moving.flatMap((run, index) => (run.rate === null ? [] : [{ run, index }]));
    const named = (run) => (payload.dial.fixed.length ? { ...run, label: payload.dial.method } : run);
    this.node.dataset.bands = rated.length;
    this.names.replaceChildren(...rated.map(({ run }) => runName(named(run))));
    this.bands.replaceChildren(...rated.map(({ run, index }) => this.band(run, index, sweep)));
    this.node.dataset.live = Boolean(sweep);
    this.slider.title = sweep || payload.sweep ? "" : "This job is large, so the runs follow when you let go";
    this.slider.disabled = this.typed.disabled = !payload.editable && !sweep;
    this.offerPresets();
    this.show();
  }

  offerPresets() {
    const { payload, sweep, transport } = this.player;
    const sent = (text, title, event) => ({ text, title, act: () => this.player.send(event) });
    const presets = payload.editable && !payload.exercise
      ? [
          ...payload.dial.presets.map((name) => sent(name, `Show what “${name}” looks like`, { preset: name })),
          sent("Auto", "A safe rate for each run, worked out from the problem", { rate: "auto" }),
          sent("Best", "Tune each run's rate, for a fair race", { rate: "best" }),
        ]
      : Object.entries({ ...sweep?.presets, ...sweep?.unavailable }).map(([text, rate]) => ({ text, act: () => this.pick(rate) }));
    if (!payload.editable && sweep) presets.push({ text: "As saved", act: () => this.player.preview(null) });
    for (const [group, first] of [[this.presets, true], [this.morePresets, false]]) {
      const own = presets.filter(({ text }) => FIRST_PRESETS.includes(text) === first);
      while (group.children.length > own.length) group.lastChild.remove();
      own.forEach(({ text, title = "", act }, i) => {
        const reason = sweep?.unavailable[text];
        const onclick = () => {
          if (!transport.playing) transport.seek(Infinity); // at the start there would be nothing to see
          act();
        };
        const made = group.children[i] ?? group.appendChild(button("", null, null)); // an old one keeps the focus
        setText(Object.assign(made, { title: reason ?? title, disabled: Boolean(reason), onclick }), text);
      });
    }
  }

  band(run, index, sweep) {
    const band = element("div", { class: "gd-band" });
    const runs = sweep?.runs[index] ?? [];
    const own = this.share(run.rate);
    const across = (from, to) => `left:${100 * from}%;width:${100 * (to - from)}%`;
    let from = 0;
    runs.forEach(({ verdict }, i) => {
      if (runs[i + 1]?.verdict === verdict) return;
      const to = runs[i + 1] ? this.share(Math.sqrt(sweep.rates[i] * sweep.rates[i + 1])) : 1;
      const colour = `--verdict:var(--${verdict})`;
      // The word goes on whichever side of the needle has more room.
      const room = own <= from || own >= to ? [from, to] : own - from > to - own ? [from, own] : [own, to];
      const word = element("span", {}, verdict.replace("-", " "));
      band.append(element("i", { "data-verdict": verdict, style: `${across(from, to)};${colour}` }));
      band.append(element("div", { class: "gd-word", style: `${across(...room)};${colour}` }, word));
      from = to;
    });
    const [limit, usable] = [sweep?.limits[index], sweep?.usableLimits[index]];
    if (usable) band.append(this.at(usable.rate, "b", { class: "gd-limit gd-usable", title: usable.text }));
    if (limit) band.append(this.at(limit.rate, "b", { class: "gd-limit", title: limit.text }));
    const { payload } = this.player;
    for (const { rate } of [...payload.runs.slice(0, payload.dial.fixed.length), run]) band.append(this.at(rate, "b", { class: "gd-own" }));
    return band;
  }

  // Put the handle and the typed value where the runs on screen are.
  show() {
    const { payload, swept, sweep } = this.player;
    const rates = swept === null ? this.moving.flatMap((run) => run.rate ?? []) : [sweep.rates[swept]];
    const shared = new Set(rates).size === 1;
    this.node.dataset.shared = shared;
    this.player.node.classList.toggle("gd-by-rate", payload.dial.fixed.length > 0);
    this.player.node.classList.toggle("gd-previewing", swept !== null);
    this.player.node.classList.toggle("gd-turned", swept !== null && this.moving.some(({ rate }) => rate && rate !== rates[0]));
    if (!this.held) this.slider.value = NOTCHES * this.share(Math.max(...rates));
    this.slider.setAttribute("aria-valuetext", rates.map(shortNumber).join(", "));
    if ((this.held && !sweep) || (this.typed.matches(":focus") && payload.editable)) return; // it is being set
    this.typed.value = swept === null ? payload.dial.typed : String(this.setting(rates[0]));
  }

  pick(rate) {
    const { sweep } = this.player;
    if (!sweep) {
      this.chosen = Number(rate.toPrecision(2));
      this.typed.value = String(this.setting(this.chosen));
      this.node.dataset.shared = true;
      return;
    }
    const below = lastUpTo(sweep.rates, rate);
    const swept = rate * rate > sweep.rates[below] * (sweep.rates[below + 1] ?? Infinity) ? below + 1 : below;
    this.chosen = sweep.rates[swept];
    this.player.preview(swept);
  }

  get typedRate() {
    const { value } = this.typed;
    const [top, bottom = 1] = (this.player.payload.dial.fixed.length ? value.split(",").at(-1) : value).split("/");
    return top / bottom;
  }

  nudge(event) {
    const way = { ArrowLeft: -1, ArrowDown: -1, ArrowRight: 1, ArrowUp: 1 }[event.key];
    if (!way) return;
    event.preventDefault();
    const rates = this.player.sweep?.rates;
    const now = this.typedRate || this.rateAt(this.slider.value / NOTCHES);
    const next = way > 0 ? rates?.find((rate) => rate > now) : rates?.findLast((rate) => rate < now);
    this.pick(rates ? (next ?? now) : now * 1.25 ** way);
  }

  release() {
    this.held = false;
    if (this.chosen) this.player.send({ rate: this.setting(this.chosen) });
    this.chosen = null;
  }

  type() {
    if (this.player.payload.editable) this.player.send({ rate: this.typed.value });
    else if (this.typedRate > 0) this.pick(this.typedRate);
    else this.show();
  }
}
