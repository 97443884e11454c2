// Ties this tab to its work on the server, through reloads, lost connections, and Back and Forward.
// ui/state/browser_tab.py is the other side. The browser stores a token and nothing of any table.
const KEY = `gdviz ${location.pathname}`;
const CONNECTION = "data-test-connection-state";

let send = null;
let mine = null; // { token, hadWork, open }; `open` is false once the page has been left
let duplicate = false;
let asked = null; // the id of the last report
let early = null; // news that came before `connect`, which must first read what the last page stored

function stored() {
  try {
    return JSON.parse(sessionStorage.getItem(KEY));
  } catch {
    return null; // storage is turned off, so a reload starts afresh
  }
}

function store(changes) {
  mine = { ...mine, ...changes };
  try {
    sessionStorage.setItem(KEY, JSON.stringify(mine));
  } catch {
    // as above
  }
}

// A state, not a trigger: Streamlit reruns on Back too, and that rerun can swallow a trigger.
function report() {
  asked = `${Date.now()} ${Math.random()}`;
  send("event", { ...mine, duplicate, id: asked, link: location.search, table: history.state?.table });
}

function start(closedUrl) {
  mine = stored();
  duplicate = Boolean(mine?.open); // a duplicated tab is given the storage of a page that is still open
  if (mine) report();
  window.addEventListener("popstate", report);
  window.addEventListener("pageshow", () => mine && store({ open: true }));
  window.addEventListener("pagehide", ({ persisted }) => {
    if (!mine || duplicate) return;
    store({ open: false });
    if (!persisted) navigator.sendBeacon(closedUrl, mine.token);
  });
  // Streamlit reconnects without running the page, even if the server has forgotten it.
  const app = document.querySelector(`[${CONNECTION}]`);
  new MutationObserver(() => app.getAttribute(CONNECTION) === "CONNECTED" && report()).observe(app, {
    attributeFilter: [CONNECTION],
  });
  // Otherwise the browser saves what is typed or pasted to its disk, to restore it after a crash.
  document.addEventListener("focusin", ({ target }) => {
    if (target.matches("input, textarea")) target.autocomplete = "off";
  });
}

export function connect(setStateValue, closedUrl) {
  const first = !send;
  send = setStateValue;
  if (!first) return;
  start(closedUrl);
  if (early) hear(early);
}

export function hear(news) {
  const { token, hadWork, heard, link, table } = news;
  if (!send) early = news;
  if (!send || heard !== asked) return; // the latter is from a run that began before the last report
  duplicate = false;
  store({ token, hadWork, open: true });
  const embedding = [...new URLSearchParams(location.search)].filter(([name]) => name.startsWith("embed"));
  const search = [link, new URLSearchParams(embedding).toString()].filter(Boolean).join("&");
  history.replaceState({ table }, "", `?${search}`);
}
