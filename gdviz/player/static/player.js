// The player: a dial, a card for each run, the panels and the transport bar. It computes nothing; it only draws.
import { Cards } from "./cards.js";
import { Charts } from "./charts.js";
import { Dial } from "./dial.js";
import { button, lastUpTo, presenting } from "./dom.js";
import { fetchPayload } from "./fetching.js";
import { GoalBar } from "./goal.js";
import { listenForKeys } from "./keys.js";
import { Transport } from "./transport.js";

const SETTLE_MS = 180; // how long things must be still before Plotly takes the runs back from the canvas
const SWEEP_WAIT_MS = 250;
const VIEWS = {
  zoom: ["Zoom to ★", "Look closely at how each run ends"],
  diagram: ["Diagram", "Switch between the network itself and the contours of its cost"],
  surface: ["3D", "The same ground as a surface"],
  split: ["Side by side", "One plot for each run"],
};

export class Player extends Charts {
  constructor(parent, send) {
    super(parent, send);
    this.sweep = null;
    this.swept = null; // the index of the sweep's rate on screen, or null for the payload's own runs
    this.dial = new Dial(this);
    this.goalBar = new GoalBar(this);
    this.cards = new Cards(this);
    this.transport = new Transport(this);
    this.node.classList.add("gd-player");
    this.node.prepend(this.goalBar.node, this.dial.node, this.dial.failure);
    this.node.append(this.cards.node, this.transport.node);
    this.sizes.observe(this.cards.node);
    this.listeners = new AbortController();
    const { signal } = this.listeners;
    listenForKeys(this, signal);
    window.addEventListener("resize", () => this.refit(), { signal });
    document.addEventListener("fullscreenchange", () => document.fullscreenElement || this.present(false), { signal });
  }

  get clock() {
    return this.transport.clock;
  }

  // Run `index` as the dial now shows it, or null if the payload's own is on screen.
  previewed(index) {
    const fixed = this.payload.dial.fixed.length;
    if (this.swept === null || index < fixed) return null;
    const rate = this.sweep.rates[this.swept];
    return { ...this.sweep.runs[index - fixed][this.swept], rate, label: fixed ? `Rate ${rate}` : this.payload.runs[index].label };
  }

  get tracks() {
    if (this.swept === null) return this.payload.tracks;
    return this.payload.tracks.map((own, run) => {
      const { track, label } = this.previewed(run) ?? {};
      if (!track) return own;
      const marks = track.marks.map((numbers, i) => {
        const { trace: looks, ...mark } = own.marks[i];
        const trace = looks.name === this.payload.runs[run].label ? { ...looks, name: label } : looks;
        return { ...mark, ...numbers, hover: null, trace: mark.hover ? { ...trace, hovertemplate: "%{x:.4g}, %{y:.4g}" } : trace };
      });
      return { ...track, marks };
    });
  }

  async update(payload) {
    const earlier = this.payload;
    if (payload.subject !== earlier?.subject) this.hidden.clear();
    if (!earlier || payload.subject !== earlier.subject || payload.clock.unit !== earlier.clock.unit) {
      Object.assign(this.transport, { clock: payload.clock.open ?? Infinity, playing: false });
    }
    this.arrange(payload);
    this.takeSweep(payload.sweep, earlier?.sweep);
    if (!this.dial.held || !this.sweep) this.swept = null;
    this.dial.node.hidden = Boolean(payload.hideDial);
    this.dial.update();
    this.cards.update();
    this.goalBar.show();
    this.showTools();
    this.fitScreen();

    const stale = [...this.panels.values()].filter((panel) => !panel.current);
    const flat = stale.filter((panel) => !panel.spec.layout.scene);
    if (!earlier && flat.length === stale.length) return this.open(payload);

    // The canvas shows the runs at once, so Plotly need draw only the backdrops that have changed, with the runs
    // still at their start. A surface is slow, so it comes last.
    await Promise.all(flat.map((panel) => panel.rest(0)));
    if (this.payload !== payload) return;
    for (const panel of this.panels.values()) if (panel.current) panel.move();
    this.transport.show();
    this.node.dataset.ready = payload.serial ?? "";
    this.reported = null;
    if (this.transport.playing) this.moved();
    else this.settleSoon(flat.length < stale.length ? 30 : SETTLE_MS);
  }

  // Plotly must draw all of the first picture anyway, so it draws the runs with it, and not again a moment later.
  async open(payload) {
    this.transport.show();
    await this.rest();
    if (this.payload === payload) this.node.dataset.ready = payload.serial ?? "";
  }

  // Give the panels whatever height the screen has left, so that the transport bar is in view without scrolling.
  fitScreen() {
    const scroller = this.scroller ?? document.documentElement;
    if (this.dial.held) return;
    if (window.frameElement && !this.scroller && !presenting()) return this.row.style.removeProperty("--height");
    const now = this.row.clientHeight;
    const below = Number.parseFloat(getComputedStyle(this.node).getPropertyValue("--below"));
    const spare = window.innerHeight - this.node.getBoundingClientRect().bottom - scroller.scrollTop;
    // An open card takes the room kept below before it takes any from the panels, which would be drawn again.
    const wanted = now + spare - Math.max(below - this.cards.unfolded, 18);
    const height = Math.round(Math.max(240, Math.min(wanted, this.row.clientWidth * 0.52)));
    if (height < now - 2 || height > now + 10) this.row.style.setProperty("--height", `${height}px`);
  }

  // The sweep is in the payload, or at a URL to fetch once the first picture is up.
  takeSweep(source, before) {
    if (source === before) return;
    clearTimeout(this.sweepTimer);
    this.sweep = typeof source === "string" ? null : (source ?? null);
    this.dial.sayWhyNotLive(null);
    if (typeof source === "string") this.sweepTimer = setTimeout(() => this.loadSweep(source), SWEEP_WAIT_MS);
  }

  async loadSweep(source) {
    const { payload, failure } = await fetchPayload(new URL(source, document.baseURI));
    if (this.payload.sweep !== source || !this.node.isConnected) return;
    this.sweep = payload ?? null;
    this.dial.sayWhyNotLive(failure, () => this.takeSweep(source));
    this.dial.update();
  }

  showTools() {
    const { editable, kept, views } = this.payload;
    const key = JSON.stringify([editable, kept, views, ...this.panels.keys()]);
    if (key === this.toolsKey) return;
    this.toolsKey = key;
    const keeping = [
      editable && button("Keep", "Leave this run on screen, faintly, to compare with the next", () => this.send({ keep: true })),
      kept > 0 && button(`Clear ${kept}`, "Remove the kept runs", () => this.send({ keep: false })),
    ];
    this.transport.keeping.replaceChildren(...keeping.filter(Boolean));
    const toggles = Object.entries(views).map(([view, on]) =>
      button(...VIEWS[view], () => this.send({ view, on: !on }), { "aria-pressed": String(on), "data-view": view }),
    );
    const focused = document.activeElement.dataset.view;
    this.panels.values().next().value.tools.replaceChildren(...toggles);
    toggles.find((toggle) => toggle.dataset.view === focused)?.focus();
  }

  preview(swept) {
    if (swept === this.swept) return;
    this.swept = swept;
    // At the start, every rate looks the same.
    if (this.payload.editable || this.clock === 0) Object.assign(this.transport, { clock: Infinity, playing: false });
    this.dial.show();
    this.cards.show();
    this.goalBar.show();
    this.moved();
  }

  moved() {
    clearTimeout(this.settling);
    delete this.node.dataset.resting;
    this.frame ??= requestAnimationFrame((now) => {
      this.frame = null;
      const before = this.clock;
      this.transport.advance(now);
      this.transport.show();
      if (!this.transport.playing || this.clock !== before) for (const panel of this.panels.values()) panel.move();
      if (this.transport.playing) this.moved();
      else this.settleSoon(SETTLE_MS);
    });
  }

  settleSoon(wait) {
    clearTimeout(this.settling);
    delete this.node.dataset.resting;
    this.settling = setTimeout(() => (this.dial.held ? this.settleSoon(SETTLE_MS) : this.rest()), wait);
  }

  async rest() {
    await Promise.all([...this.panels.values()].map((panel) => panel.rest()));
    this.node.dataset.resting = "";
    // "This step" follows the pause, so while it is open Python is told where each run stands.
    if (!this.payload.reportPause || this.swept !== null) return;
    const paused = this.tracks.map((track) => track.updates[lastUpTo(track.clock, this.clock)]);
    if (paused.join() !== this.payload.reportPause.join() && paused.join() !== this.reported) this.send({ paused });
    this.reported = paused.join();
  }

  present(on = !presenting()) {
    document.documentElement.classList.toggle("gd-presenting", on);
    if (on) document.documentElement.requestFullscreen?.().catch(() => {}); // refused inside some frames
    else if (document.fullscreenElement) document.exitFullscreen();
    if (this.payload) this.cards.show();
    this.refit();
  }

  destroy() {
    this.listeners.abort();
    for (const timer of [this.settling, this.sweepTimer]) clearTimeout(timer);
    cancelAnimationFrame(this.frame);
    super.destroy();
  }
}
