// Keeps the page current. All markup comes from the server's templates; this only moves it into place.
//   [data-live]        a region that is fetched again after events; a child that is served as before is left alone
//   [data-src]         a <details> whose body is the [data-detail] of that page, fetched when it opens

const PAUSE_MS = 500; // between two refreshes, however many events a fleet sends
export const NO_ANSWER = "The server does not answer. Is `afterwit serve` still running?";
const served = new WeakMap(); // a live region's child → its markup, before anyone opened or typed in it

function remember(page) {
  for (const child of page.querySelectorAll("[data-live] > *")) served.set(child, child.outerHTML);
  return page;
}

async function fetchPage(address) {
  const response = await fetch(address, { headers: { Accept: "text/html" } });
  return remember(new DOMParser().parseFromString(await response.text(), "text/html"));
}

async function fill(details) {
  const body = details.lastElementChild;
  try {
    const page = await fetchPage(details.dataset.src);
    body.replaceChildren(page.querySelector("[data-detail]") ?? page.querySelector("main").textContent);
  } catch {
    body.textContent = NO_ANSWER;
  }
}

export function isChanged(field) {
  if (field.type === "fieldset") return [...field.elements].some(isChanged);
  if (field.type === "checkbox") return field.checked !== field.defaultChecked;
  if (field.options) return field.selectedIndex !== Math.max(0, [...field.options].findIndex((one) => one.defaultSelected));
  return field.value !== field.defaultValue;
}

export const isBeingEdited = (region) =>
  [...region.querySelectorAll("[data-api] :is(input, select, textarea)")].some(isChanged);

// Puts `fresh` in the place of `old`, with the same things open and the focus as near as it can be.
function replace(old, fresh) {
  const focused = [];
  if (old.contains(document.activeElement)) {
    for (let node = document.activeElement; node; node = node.parentElement) focused.push(node.id);
  }
  for (const open of [old, ...old.querySelectorAll("details[id]")].filter((node) => node.open)) {
    const twin = fresh.id === open.id ? fresh : fresh.querySelector(`#${CSS.escape(open.id)}`);
    if (!twin) continue;
    if (twin.dataset.src) twin.lastElementChild.replaceWith(open.lastElementChild); // no jump while it loads
    twin.open = true;
  }
  old.replaceWith(fresh);
  const heir = focused.map((id) => id && document.getElementById(id)).find(Boolean);
  const target = heir?.matches("details") ? heir.firstElementChild : heir;
  if (target?.tabIndex < 0) target.tabIndex = -1;
  target?.focus({ preventScroll: true });
}

function update(region, fresh) {
  const spare = [...region.children];
  const pairs = [...fresh.children].map((child) => {
    const index = spare.findIndex((old) => (child.id ? old.id === child.id : served.get(old) === served.get(child)));
    return [child, index < 0 ? child : spare.splice(index, 1)[0]];
  });
  for (const gone of spare) gone.remove();
  pairs.forEach(([child, old], index) => {
    if (region.children[index] !== old) region.insertBefore(old, region.children[index] ?? null);
    if (served.get(old) !== served.get(child) && !isBeingEdited(old)) replace(old, child);
  });
}

let newest = 0; // an answer that a later request has overtaken is dropped

export async function refresh({ whole = false } = {}) {
  const turn = ++newest;
  const page = await fetchPage(location.href);
  const main = page.getElementById("main");
  if (!main) return whole && location.reload();
  if (whole) replace(document.getElementById("main"), main);
  else if (turn !== newest) return;
  for (const fresh of page.querySelectorAll("[data-live]")) {
    const region = document.getElementById(fresh.id);
    if (region) update(region, fresh);
  }
}

// A hidden tab lets go of its stream, since a browser allows only six connections to one server.
function listen() {
  const status = document.getElementById("live");
  let position = status.dataset.after;
  let stream;
  let behind = false;
  let busy = false;
  const catchUp = async () => {
    if (busy) return;
    busy = true;
    while (behind) {
      behind = false;
      await refresh().catch(() => show(false));
      await new Promise((resume) => setTimeout(resume, PAUSE_MS));
    }
    busy = false;
  };
  const heard = (event) => {
    position = event.lastEventId;
    behind = true;
    catchUp();
  };
  const show = (live) => {
    status.classList.toggle("on", live);
    status.textContent = live ? "Live" : "Offline";
  };
  const connect = () => {
    stream?.close();
    if (document.hidden) return;
    stream = new EventSource(`/api/events?after=${position}&named=false`);
    stream.onmessage = heard;
    stream.onopen = () => show(true);
    stream.onerror = () => show(false);
  };
  document.addEventListener("visibilitychange", connect);
  connect();
}

document.addEventListener("toggle", ({ target }) => target.open && target.dataset.src && fill(target), true);
remember(document);
listen();
