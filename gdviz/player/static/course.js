// Shows an offline course, one slide at a time. Python has made every run; a control only picks among them.
import { button, element, setText } from "./dom.js";
import { embeddedPayload, loadPlotly } from "./embedded.js";
import { Player } from "./player.js";

const SLIDE_KEYS = { pagedown: "next", n: "next", pageup: "previous", p: "previous", a: "reveal" };
const part = (id) => document.getElementById(id);

// A number in place of a trace stands for one that the slide's first variant holds.
async function payloadOf(slide, variant) {
  const payload = await embeddedPayload(variant.payload);
  if (variant === slide.variants[0]) return payload;
  const shared = (await embeddedPayload(slide.variants[0].payload)).panels.flatMap((panel) => panel.traces);
  for (const panel of payload.panels) panel.traces = panel.traces.map((trace) => (typeof trace === "number" ? shared[trace] : trace));
  return payload;
}

class Course {
  constructor() {
    const templates = [...document.querySelectorAll("template[data-slide]")];
    this.slides = templates.map(({ content, dataset }) => ({ content, ...JSON.parse(dataset.slide) }));
    this.drawing = loadPlotly(); // each drawing waits for the one before
    this.player = new Player(part("player"), ({ place }) => place && this.moveStart(place));
    this.player.node.hidden = true;
    new MutationObserver(() => this.showCaveat()).observe(this.player.node, { attributeFilter: ["class"] });
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => this.player.refit());
    part("previous").onclick = () => this.open(this.index - 1, true);
    part("next").onclick = () => (this.revealed ? this.open(this.index + 1) : this.reveal(true));
    part("reveal").onclick = () => this.reveal(!this.revealed);
    part("original").onclick = () => this.show(this.slide.variants[0]);
    part("contents").onchange = ({ target }) => {
      target.blur(); // the keys go back to the slides
      this.open(target.selectedIndex);
    };
    document.addEventListener("keydown", (event) => this.onKey(event), true);
    window.addEventListener("hashchange", () => this.followAddress());
    this.followAddress();
  }

  get slide() {
    return this.slides[this.index];
  }

  followAddress() {
    this.open(Math.max(0, this.slides.findIndex(({ name }) => location.hash === `#${encodeURIComponent(name)}`)));
  }

  onKey(event) {
    const { key, target } = event;
    const name = SLIDE_KEYS[key?.toLowerCase()];
    if (!name || event.ctrlKey || event.metaKey || event.altKey || (target.matches(".gd-typed") && key.length === 1)) return;
    event.preventDefault();
    target.blur();
    if (!event.repeat && !part(name).hidden) part(name).click();
  }

  open(index, revealed = false) {
    this.index = index;
    const { content, controls, name, asks, variants } = this.slide;
    const rows = Object.entries(controls).map(([setting, [label, words]]) => {
      const buttons = words.map((word) => button(word, null, () => this.pick(setting, word), { "data-setting": setting }));
      return element("div", { role: "group", "aria-label": label }, element("b", {}, label), ...buttons);
    });
    part("slide").replaceChildren(content.cloneNode(true));
    part("choices").replaceChildren(...rows);
    part("contents").selectedIndex = index;
    part("previous").disabled = index === 0;
    part("reveal").hidden = !asks;
    this.revealed = revealed || !asks;
    this.showAnswer();
    this.show(variants[0]);
    window.scrollTo(0, 0);
    try {
      history.replaceState(null, "", `#${encodeURIComponent(name)}`);
    } catch {
      // some frames have no address of their own, and then a reload starts at the first slide
    }
  }

  showAnswer() {
    const words = part("slide").querySelector(".gd-slide").classList;
    words.toggle("gd-revealed", this.revealed);
    words.toggle("gd-asking", !this.revealed);
    const ended = this.revealed && this.index === this.slides.length - 1;
    setText(part("reveal"), this.revealed ? "Hide" : "Reveal");
    setText(Object.assign(part("next"), { disabled: ended }), ended ? "End" : "Next");
  }

  // The run plays when the answer is revealed, and winds back when it is hidden.
  reveal(revealed) {
    const { slide, player } = this;
    this.revealed = revealed;
    this.showAnswer();
    this.drawing.then(() => {
      if (slide !== this.slide || slide.opens !== "start") return;
      if (!revealed) player.transport.seek(0);
      else if (!player.transport.playing && player.transport.share < 1) player.transport.toggle();
    });
  }

  // Of the variants with this value, the one that leaves the most other controls as they are.
  pick(setting, word) {
    const kept = ({ picks }) => Object.keys(picks).filter((name) => picks[name] === this.variant.picks[name]).length;
    const fitting = this.slide.variants.filter(({ picks }) => picks[setting] === word);
    const { sweep, swept } = this.player;
    this.show(fitting.reduce((a, b) => (kept(b) > kept(a) ? b : a)), sweep?.rates[swept]);
  }

  // A click on the plot takes the nearest start that was prepared.
  moveStart(clicked) {
    if (!this.slide.controls.start) return;
    const { layout } = this.player.payload.panels.find((panel) => panel.click === "place");
    const widths = [layout.xaxis, layout.yaxis].map(({ range }) => range[1] - range[0]);
    const away = ({ place }) => Math.hypot(...place.map((value, i) => (value - clicked[i]) / widths[i]));
    this.pick("start", this.slide.variants.reduce((a, b) => (away(b) < away(a) ? b : a)).picks.start);
  }

  // `rate` is where the dial has been moved to, if it is to stay there.
  show(variant, rate) {
    const { slide, player } = this;
    this.variant = variant;
    delete part("player").dataset.slide;
    for (const choice of part("choices").querySelectorAll("button")) {
      choice.setAttribute("aria-pressed", variant.picks[choice.dataset.setting] === choice.textContent);
    }
    const unpacking = payloadOf(slide, variant);
    this.drawing = this.drawing.catch(reportError).then(async () => {
      const payload = await unpacking;
      if (variant !== this.variant) return;
      payload.subject = slide.name;
      if (this.revealed && slide.opens === "start") payload.clock.open = null;
      const notice = (text, doubt) => element("p", { class: doubt ? "gd-notice gd-doubt" : "gd-notice" }, text);
      part("notices").replaceChildren(...payload.warnings.map((text) => notice(text, true)), notice(slide.credit));
      part("waiting")?.remove();
      player.node.hidden = false;
      const updated = player.update(payload);
      this.showCaveat();
      await updated;
      if (rate && player.sweep) player.dial.pick(rate);
      if (variant === this.variant) part("player").dataset.slide = slide.name;
    });
  }

  showCaveat() {
    const { payload, swept } = this.player;
    if (!payload) return;
    const moved = this.variant !== this.slide.variants[0];
    part("slide").querySelector(".gd-slide").classList.toggle("gd-moved", moved);
    setText(part("caveat"), payload.exercise ? "" : payload.caveats[moved && swept === null ? 0 : 1]);
    setText(part("original"), payload.exercise ? "Start again" : "Go back");
  }
}

new Course();
