// The bridge from Streamlit: it calls `show` with new bytes on every run of the page, and the view lives on.
import { Charts } from "./charts.js";
import { Player } from "./player.js";
import { unpack } from "./unpack.js";

const views = new WeakMap();

export function show({ parentElement, data, setTriggerValue }) {
  if (!parentElement.isConnected) return;
  const payload = unpack(data);
  if (!views.has(parentElement)) views.set(parentElement, new (payload.runs ? Player : Charts)(parentElement));
  const view = views.get(parentElement);
  view.scroller = parentElement.closest("[data-testid=stMain]");
  if (payload.runs && view.scroller) view.sizes.observe(parentElement.closest("[data-testid=stMainBlockContainer]"));
  view.send = (event) => setTriggerValue("event", event);
  if (payload.serial && payload.serial === view.payload?.serial) view.refit(); // only the theme can differ
  else view.update(payload);
}

export function hide(parentElement) {
  views.get(parentElement)?.destroy();
  views.delete(parentElement);
}
