// Saves the playback, or a sweep of the dial, for slides. It is made picture by picture, so a slow machine drops none.
import { ANIMATION_SHAPE, AnimationPen } from "./animation-pen.js";
import { button, element, setText, shortNumber } from "./dom.js";
import { GifWriter } from "./gif.js";
import { VideoWriter, videoFormat } from "./video.js";

const HELD_FRAMES = { first: 10, last: 30 }; // so that the eye finds the start, and can read the end
const PALETTE_SAMPLES = 8;

function playbackMoments({ transport, swept }, frames) {
  return Array.from({ length: frames }, (_, i) => {
    const clock = transport.clockAt(i / (frames - 1));
    return { clock, swept, readout: transport.wording(clock), frames: 1 };
  });
}

// Each rate gets an equal share of the frames. Where there are too few, some between the ends are left out.
function sweepMoments({ sweep: { rates } }, frames) {
  const picks = Array.from({ length: frames }, (_, i) => Math.round((i * (rates.length - 1)) / (frames - 1)));
  return [...new Set(picks)].map((swept) => ({
    clock: Infinity,
    swept,
    readout: `learning rate ${shortNumber(rates[swept])}`,
    frames: picks.filter((pick) => pick === swept).length,
  }));
}

function* samplePictures(pen) {
  for (let i = 0; i < PALETTE_SAMPLES; i++) yield pen.draw(Math.round((i * (pen.moments.length - 1)) / (PALETTE_SAMPLES - 1)));
}

// Lets the page answer. A timer would crawl in a tab that is out of sight.
function nextTask() {
  const { port1, port2 } = new MessageChannel();
  return new Promise((onmessage) => {
    port1.onmessage = onmessage;
    port2.postMessage(null);
  });
}

// The file, or null once `carryOn`, which is told the share that is done, says to stop.
async function animationFile(player, { subject, panel, seconds, format }, carryOn) {
  const frames = seconds * ANIMATION_SHAPE.perSecond - HELD_FRAMES.first - HELD_FRAMES.last;
  const moments = (subject === "sweep" ? sweepMoments : playbackMoments)(player, frames);
  moments[0].frames += HELD_FRAMES.first;
  moments.at(-1).frames += HELD_FRAMES.last;
  const panels = panel ? [player.panels.get(panel)] : [...player.panels.values()];
  const pen = new AnimationPen(player, moments, panels.length === 1 ? 1.6 : panels.length > 3 ? 1 : 1.25);
  await pen.layOut(panels);
  const writer = format === "GIF" ? new GifWriter(ANIMATION_SHAPE, samplePictures(pen)) : new VideoWriter(ANIMATION_SHAPE, format);
  try {
    for (const [index, moment] of moments.entries()) {
      await nextTask();
      if (!carryOn(index / moments.length)) return null;
      await writer.add(pen.draw(index), moment.frames);
    }
    return await writer.finish();
  } finally {
    writer.close?.();
  }
}

function labelledList(label, name, options, chosen) {
  const items = options.filter(Boolean).map(([value, text = value]) => element("option", { value, selected: value === chosen }, text));
  return element("label", {}, label, element("select", { name, "aria-label": label }, ...items));
}

export async function offerAnimation(player) {
  if (player.transport.playing) player.transport.toggle(); // playing on would only slow the work
  const panels = [...player.panels].map(([id, { spec }]) => [id, spec.title]);
  const choices = element(
    "fieldset",
    {},
    labelledList("Show", "subject", [["playback", "The playback"], player.sweep && !player.payload.hideDial && ["sweep", "A sweep of the dial"]]),
    labelledList("Panels", "panel", [panels.length > 1 && ["", "All"], ...panels]),
    labelledList("Length", "seconds", [3, 5, 10, 20].map((seconds) => [seconds, `${seconds} seconds`]), 10),
    labelledList("Format", "format", [["GIF"]]),
  );
  const progress = element("progress", { hidden: true, "aria-label": "Making the animation" });
  const failure = element("p", { role: "alert" });
  const cancel = button("Cancel", null, () => dialog.close());
  const save = button("Save", null, async () => {
    const chosen = Object.fromEntries([...choices.elements].map(({ name, value }) => [name, value]));
    const busy = (on) => {
      choices.disabled = save.disabled = on;
      progress.hidden = !on;
      (on ? cancel : save).focus(); // or the keys would go to the player
    };
    busy(true);
    setText(failure, "");
    try {
      const file = await animationFile(player, chosen, (value) => Object.assign(progress, { value }).isConnected);
      if (!file) return;
      const href = URL.createObjectURL(file);
      element("a", { href, download: `gdviz-${chosen.subject}.${chosen.format.toLowerCase()}` }).click();
      setTimeout(() => URL.revokeObjectURL(href), 60_000);
      dialog.close();
    } catch (error) {
      setText(failure, `This browser could not make the ${chosen.format}: ${error.message}`);
      busy(false);
    }
  });
  const title = "Animation for slides";
  const dialog = element(
    "dialog",
    { class: "gd-animation", role: "dialog", "aria-label": title, onclose: () => dialog.remove() },
    element("b", {}, title),
    choices,
    failure,
    element("div", { class: "gd-group" }, progress, cancel, save),
  );
  player.node.appendChild(dialog).showModal();
  const video = await videoFormat(ANIMATION_SHAPE);
  if (video) choices.elements.format.append(element("option", {}, video));
}
