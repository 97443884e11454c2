// One card a run: its verdict as a sign, a word and a colour, why, and what to do about it.
import { button, element, setText, shortNumber } from "./dom.js";

const SIGNS = {
  converged: "✓",
  noisy: "≈",
  slow: "…",
  oscillating: "⇄",
  overfitting: "∪",
  diverging: "✕",
  "no-minimum": "↘",
  "local-minimum": "∪",
  saddle: "∿",
};
const BULLETS = { circle: "●", square: "■", diamond: "◆", "triangle-up": "▲", "triangle-down": "▼", pentagon: "⬟" };

export class Cards {
  constructor(player) {
    this.player = player;
    this.node = element("div", { class: "gd-cards", role: "status" });
  }

  update() {
    this.cards = this.player.payload.runs.map((run, index) => {
      const remedy = (label, which) => button(label, "", () => this.player.send({ remedy: [index, which] }));
      const parts = {
        verdict: element("span", { class: "gd-verdict" }),
        rate: element("span", { class: "gd-rate" }),
        message: element("span", { class: "gd-message" }),
        remedies: element("span", { class: "gd-remedies" }, ...run.remedies.map(remedy)),
      };
      const name = element("b", { style: `color:var(--${run.colour})` }, `${BULLETS[run.marker]} ${run.label}`);
      const head = element("header", {}, name, parts.verdict, parts.rate);
      return { ...parts, node: element("div", { class: "gd-card" }, head, element("p", {}, parts.message, parts.remedies)) };
    });
    this.node.dataset.count = this.cards.length;
    this.node.replaceChildren(...this.cards.map((card) => card.node));
    this.show();
  }

  show() {
    const { payload, sweep, swept } = this.player;
    this.cards.forEach((card, index) => {
      const run = payload.runs[index];
      const { verdict, message } = swept === null ? run : sweep.runs[index][swept];
      const rate = run.rate !== null && (swept === null ? run.rate : sweep.rates[swept]);
      card.node.dataset.verdict = verdict;
      card.node.style.setProperty("--verdict", `var(--${verdict})`);
      setText(card.verdict, `${SIGNS[verdict]} ${verdict.replace("-", " ")}`);
      setText(card.rate, rate ? `rate ${shortNumber(rate)}` : "");
      setText(card.message, message);
      card.remedies.hidden = swept !== null;
    });
  }
}
