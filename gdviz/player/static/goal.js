// An exercise's task, and how near the runs on screen come to its goal. Python has judged every run, swept ones too.
import { element, setText } from "./dom.js";

export class GoalBar {
  constructor(player) {
    this.player = player;
    this.task = element("b", { class: "gd-task" });
    this.goal = element("span", { class: "gd-goal" });
    this.meter = element("progress", { max: 1, "aria-label": "How near the goal is" });
    this.state = element("b", { class: "gd-state" });
    this.found = element("span");
    const standing = element("span", { class: "gd-standing", role: "status" }, this.state, " ", this.found);
    this.node = element("div", { class: "gd-exercise" }, this.task, element("div", {}, this.goal, this.meter, standing));
  }

  show() {
    const { exercise, runs } = this.player.payload;
    this.node.hidden = !exercise;
    if (!exercise) {
      delete this.player.node.dataset.solved;
      return;
    }
    // Every run must meet the goal, so the furthest from it is the one to report.
    const judged = runs.map((run, index) => this.player.previewed(index) ?? run).filter((run) => run.standing);
    const { standing, label } = judged.reduce((a, b) => (b.standing.nearness < a.standing.nearness ? b : a));
    this.player.node.dataset.solved = standing.met;
    this.meter.value = standing.nearness;
    setText(this.task, exercise.task);
    setText(this.goal, exercise.goal);
    setText(this.state, standing.met ? "✓ Solved." : "Not yet.");
    setText(this.found, runs.length > 1 ? `${label}: ${standing.text.replace(/^./, (first) => first.toLowerCase())}` : standing.text);
  }
}
