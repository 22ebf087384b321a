// Keeps the page current. All markup comes from the server's templates; this only moves it into place.
//   [data-live]        a region that is fetched again after every event
//   [data-version]     a child of such a region, left alone while its id and version stay the same
//   [data-src]         a <details> whose body is the [data-detail] of that page, fetched when it opens

async function fetchPage(address) {
  const response = await fetch(address, { headers: { Accept: "text/html" } });
  return new DOMParser().parseFromString(await response.text(), "text/html");
}

async function fill(details) {
  const body = details.lastElementChild;
  try {
    const page = await fetchPage(details.dataset.src);
    body.replaceChildren(page.querySelector("[data-detail]") ?? page.querySelector("main").textContent);
  } catch {
    body.textContent = "The server does not answer. Is `afterwit serve` still running?";
  }
}

export function isChanged(field) {
  if (field.type === "fieldset") return [...field.elements].some(isChanged);
  if (field.type === "checkbox") return field.checked !== field.defaultChecked;
  if (field.options) return [...field.options].some((option) => option.selected !== option.defaultSelected);
  return field.value !== field.defaultValue;
}

const isBeingEdited = (region) => [...region.querySelectorAll("[data-api] :is(input, textarea)")].some(isChanged);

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
  const wanted = [...fresh.children];
  const present = new Map([...region.children].filter((child) => child.id).map((child) => [child.id, child]));
  for (const child of [...region.children]) if (!child.id || !wanted.some(({ id }) => id === child.id)) child.remove();
  wanted.forEach((child, index) => {
    const old = present.get(child.id);
    if (region.children[index] !== old || !old) region.insertBefore(old ?? child, region.children[index] ?? null);
    if (old && (!child.dataset.version || old.dataset.version !== child.dataset.version) && !isBeingEdited(old)) {
      replace(old, child);
    }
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
  let due;
  const heard = (event) => {
    position = event.lastEventId;
    due ??= setTimeout(() => ((due = undefined), refresh().catch(() => show(false))), 200);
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
listen();
