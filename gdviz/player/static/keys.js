// The keyboard. A control that was reached with Tab keeps its own keys; after a click or an entry they are the player's.
const FIELD = "textarea, [contenteditable], input:not([type=range], [type=checkbox], [type=radio], [type=file])";
const OPEN = "[role=listbox], [role=menu], [role=dialog], [role=grid], canvas";
const SLIDER = "[type=range]:not(.gd-transport *), [role=slider], .gd-start";
const STEERED = "select, [type=radio], [role=radio], [role=tab]";

const page = document.documentElement.classList;

function actionFor({ target, key }, player, typing) {
  const { transport } = player;
  if (typing || target.closest(OPEN)) return null;
  const tabbedTo = page.contains("gd-tabbing") && target.matches("button, summary, a, input, select, [role]");
  if (key.toLowerCase() === "f") return () => player.present();
  if (key === " ") return tabbedTo && !target.matches("[type=range], [role=slider]") ? null : () => transport.toggle();
  if (target.matches(SLIDER) || (tabbedTo && target.matches(STEERED))) return null;
  return {
    ArrowLeft: () => transport.step(-1),
    ArrowRight: () => transport.step(1),
    Home: () => transport.seek(0),
    End: () => transport.seek(Infinity),
  }[key];
}

export function listenForKeys(player, signal) {
  const on = (type, listener) => window.addEventListener(type, listener, { signal, capture: true });
  let chosen = false; // a list hands the focus back to its field, though nobody means to type there
  on("pointerdown", ({ target }) => {
    page.toggle("gd-tabbing", false);
    chosen = Boolean(target.closest("[role=option], .stNumberInput button"));
  });
  on("keydown", (event) => {
    const { key, target } = event;
    if (!key || event.ctrlKey || event.metaKey || event.altKey) return;
    if (key === "Tab") page.add("gd-tabbing");
    const typing = target.matches(FIELD) && (!chosen || target.ariaExpanded === "true");
    if (typing && key === "Enter" && target.matches("input:not([role=combobox])")) setTimeout(() => target.blur());
    if (key === "Escape") player.present(false);
    const action = actionFor(event, player, typing);
    if (!action && key !== "Escape") chosen = key === "Enter" && target.role === "combobox";
    if (!action) return;
    event.preventDefault();
    event.stopPropagation();
    if (!page.contains("gd-tabbing")) target.blur(); // some controls act when the key comes up
    action();
  });
}
