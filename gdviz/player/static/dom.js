// Text always goes in as text nodes, so nothing that a user wrote can become markup.
export function element(tag, attributes = {}, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) made[name] = value;
    else if (value !== null && value !== false) made.setAttribute(name, value);
  }
  made.append(...children.filter((child) => child || child === 0));
  return made;
}

export function button(text, title, onclick, attributes = {}) {
  return element("button", { type: "button", title, onclick, ...attributes }, text);
}

// A button that unfolds the controls after it.
export function folded(text, title, controls) {
  const toggle = button(text, title, () => toggle.setAttribute("aria-expanded", toggle.ariaExpanded !== "true"), {
    class: "gd-unfold",
    "aria-expanded": "false",
    "aria-label": title,
  });
  return [toggle, controls];
}

export function presenting() {
  return document.documentElement.classList.contains("gd-presenting");
}

export function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

export function shortNumber(value) {
  const rounded = Number(value.toPrecision(3));
  return rounded !== 0 && (rounded < 1e-4 || rounded >= 1e6) ? rounded.toExponential() : String(rounded);
}

// The index of the last of the rising `values` that is at most `limit`.
export function lastUpTo(values, limit) {
  let [low, high] = [0, values.length - 1];
  while (low < high) {
    const middle = (low + high + 1) >> 1;
    if (values[middle] <= limit) low = middle;
    else high = middle - 1;
  }
  return low;
}
