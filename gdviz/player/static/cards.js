// One card a run. It is a line with the verdict, until the run fails or the card is opened: then it says why, and what to do.
// While presenting, only a click opens it, as its large type would crowd out the plots.
import { button, element, presenting, setText, shortNumber } from "./dom.js";

const SIGNS = {
  converged: "✓",
  noisy: "≈",
  slow: "…",
  overfitting: "↗",
  oscillating: "⇄",
  diverging: "✕",
  "no-minimum": "↘",
  "local-minimum": "∪",
  saddle: "∿",
};
const FAILED = ["oscillating", "diverging"];
export const BULLETS = { circle: "●", square: "■", diamond: "◆", "triangle-up": "▲", "triangle-down": "▼", pentagon: "⬟" };

// A run's name, after its marker in its colour.
export function runName(run) {
  return element("b", { class: "gd-run", style: `--run:var(--${run.colour});--bullet:"${BULLETS[run.marker]}"` }, run.label);
}

// What a run's card says, with the dial where it now is.
export function cardWords(player, index) {
  const run = player.payload.runs[index];
  const { verdict, message, headline, label, rate } = player.previewed(index) ?? run;
  const plain = verdict === "converged" && player.payload.exercise; // there a tick means solved
  return {
    label,
    verdict,
    message,
    headline: plain ? headline : `${SIGNS[verdict]} ${headline}`,
    rate: run.rate === null || Number(label.split(" ")[1]) === rate ? "" : `rate ${shortNumber(rate)}`, // said once
  };
}

// Each in an element of its own, so that a narrow card drops whole ones.
function clauses(headline) {
  return headline.split(/(?=, )/).map((clause) => element("span", {}, clause));
}

export class Cards {
  constructor(player) {
    this.player = player;
    this.node = element("div", { class: "gd-cards", role: "status" });
    this.opened = new Map(); // what the user chose, by the run's label; closing a failed run's card lasts for one result
  }

  // The height that open cards add, in pixels.
  get unfolded() {
    return Math.max(...this.cards.map(({ node, summary }) => node.offsetHeight - summary.offsetHeight));
  }

  update() {
    for (const [label, open] of this.opened) if (!open) this.opened.delete(label);
    this.cards = this.player.payload.runs.map((run, index) => {
      const remedy = (label, which) => button(label, null, () => this.player.send({ remedy: [index, which] }));
      const verdict = element("span", { class: "gd-verdict" });
      const rate = element("span", { class: "gd-rate" });
      const message = element("span", { class: "gd-message" });
      const remedies = element("span", { class: "gd-remedies" }, ...run.remedies.map(remedy));
      const toggle = () => {
        this.opened.set(run.label, summary.ariaExpanded !== "true");
        this.show();
      };
      const name = runName(run);
      const line = element("span", { class: "gd-line" }, name, verdict);
      const summary = element("button", { type: "button", class: "gd-summary", onclick: toggle }, line, rate);
      const node = element("div", { class: "gd-card" }, summary, element("p", {}, message, remedies));
      return { node, summary, name, verdict, rate, message, remedies };
    });
    this.node.dataset.count = this.cards.length;
    this.node.replaceChildren(...this.cards.map((card) => card.node));
    this.show();
  }

  show() {
    const { payload, swept } = this.player;
    this.cards.forEach((card, index) => {
      const run = payload.runs[index];
      const { verdict, message, headline, label, rate } = cardWords(this.player, index);
      setText(card.name, label);
      card.node.dataset.verdict = verdict;
      card.node.style.setProperty("--verdict", `var(--${verdict})`);
      card.summary.setAttribute("aria-expanded", this.opened.get(run.label) ?? (FAILED.includes(verdict) && !presenting()));
      if (card.verdict.textContent !== headline) card.verdict.replaceChildren(...clauses(headline));
      setText(card.rate, rate);
      setText(card.message, message);
      card.remedies.hidden = swept !== null;
    });
  }
}
