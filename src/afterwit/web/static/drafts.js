// Typed text is never dropped, and never saved over a version that its author has not seen.
// Each changed field is kept for the tab, with the value that it began from. When its form is drawn again the text is
// put back, and if the field's saved value is no longer that one, both sides are shown and the person must choose.
//   form[data-choices]   only chooses how to run something, so there is nothing to keep
//   form[data-draft]     names what it edits, where its address differs between versions
//   a[data-discard]      leaves its form, and gives up what was typed
import { rest } from "./steady.js";

const FORMS = "form[data-api]:not([data-choices])";
const FIELDS = ":is(input:not([type=hidden]), select, textarea)";
const KEPT = "draft ";
const seen = new WeakSet();
const saved = new WeakSet(); // forms whose text the server has taken
const beganFrom = new WeakMap(); // a restored field → the value that it had when it was first changed

export function element(name, className, ...children) {
  const made = document.createElement(name);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

const button = (label, act) => Object.assign(element("button", "", label), { type: "button", onclick: act });
const valueOf = (field) => (field.type === "checkbox" ? field.checked : field.value);

function savedValue(field) {
  if (field.type === "checkbox") return field.defaultChecked;
  if (field.options) return ([...field.options].find((one) => one.defaultSelected) ?? field.options[0])?.value ?? "";
  return field.defaultValue;
}

export const isChanged = (field) =>
  field.type === "fieldset" ? [...field.querySelectorAll(FIELDS)].some(isChanged) : valueOf(field) !== savedValue(field);

export const isBeingEdited = (region) =>
  [...region.querySelectorAll(`${FORMS} ${FIELDS}`)].some((field) => !saved.has(field.form) && isChanged(field));

const ownText = (label) => [...label.childNodes].map((node) => node.data ?? "").join("").trim();
const labelOf = (field) => field.ariaLabel ?? (field.labels[0] ? ownText(field.labels[0]) : field.name);
const nameOf = (field) => `${field.name || field.closest("fieldset")?.name} ${labelOf(field)}`;

// The same for every version of what the form edits.
function keyOf(form) {
  const subject = [...form.querySelectorAll("[type=hidden][name]:not([name=base_hash])")].map((field) => field.value);
  return KEPT + JSON.stringify([form.dataset.draft ?? form.dataset.api, ...subject]);
}

export const twinOf = (form) => [...document.querySelectorAll("form[data-api]")].find((one) => keyOf(one) === keyOf(form));

function keep(form) {
  const changed = [...form.querySelectorAll(FIELDS)].filter(isChanged);
  const fields = changed.map((field) => ({
    name: nameOf(field),
    label: labelOf(field),
    from: beganFrom.get(field) ?? savedValue(field),
    value: valueOf(field),
  }));
  saved.delete(form);
  try {
    if (fields.length) sessionStorage.setItem(keyOf(form), JSON.stringify({ address: location.href, fields }));
    else sessionStorage.removeItem(keyOf(form));
  } catch {} // the storage is full: the warning on leaving remains
  showConflict(form);
}

export function forget(form) {
  sessionStorage.removeItem(keyOf(form));
  saved.add(form);
}

function discard(form) {
  forget(form);
  form.reset();
  for (const field of form.elements) beganFrom.delete(field);
  for (const note of form.querySelectorAll(".conflict, .restored, .fault")) note.remove();
  form.dispatchEvent(new Event("restored", { bubbles: true }));
}

const linesOf = (value) => (typeof value === "boolean" ? [value ? "On" : "Off"] : value.split("\n"));

function side(heading, value, other) {
  const shared = new Set(linesOf(other));
  const own = linesOf(value).filter((line) => !shared.has(line));
  return element("div", "tight", element("p", "label", heading), own.length ? element("pre", "", own.join("\n")) : element("p", "muted", "Nothing"));
}

const isContested = (field) => beganFrom.has(field) && beganFrom.get(field) !== savedValue(field) && isChanged(field);

function showConflict(form) {
  const contested = [...form.querySelectorAll(FIELDS)].filter(isContested);
  const old = form.querySelector(".conflict");
  if (!contested.length) return old?.remove();
  const sides = contested.flatMap((field) => [
    element("p", "", element("b", "", labelOf(field))),
    element("div", "pair", side("Only in the saved version", savedValue(field), valueOf(field)), side("Only in yours", valueOf(field), savedValue(field))),
  ]);
  if (old) return old.querySelector(".sides").replaceChildren(...sides);
  const why = element("p", "", "This has changed since you began. Yours is still in the form, and is not saved. Copy over what you want to keep.");
  const overrule = () => form.dispatchEvent(new Event("overrule", { bubbles: true }));
  const choices = element("div", "row", button("Replace it with mine", overrule), button("Discard mine", () => discard(form)));
  const panel = element("div", "conflict stack", Object.assign(why, { role: "alert" }), element("div", "sides tight", ...sides), choices);
  (form.querySelector("[data-faults]") ?? form).append(Object.assign(panel, { tabIndex: -1 }));
  for (const choice of choices.children) rest(choice);
}

// Text whose field is gone can at least be copied.
function stranded(fields, onDiscard) {
  const texts = fields.map(({ label, value }) => element("pre", "", `${label}: ${linesOf(value).join("\n")}`));
  const note = element("div", "stranded notice tight", element("p", "", "You typed this, and it was not saved. It has no place on this page any more."), ...texts);
  note.append(element("div", "", button("Discard", () => (onDiscard(), note.remove()))));
  return note;
}

function restore(form, { fields }) {
  const present = new Map([...form.querySelectorAll(FIELDS)].map((field) => [nameOf(field), field]));
  for (const { name, from, value } of fields.filter(({ name }) => present.has(name))) {
    const field = present.get(name);
    field[field.type === "checkbox" ? "checked" : "value"] = value;
    beganFrom.set(field, from);
  }
  showConflict(form);
  const place = form.querySelector("[data-faults]") ?? form;
  const lost = fields.filter(({ name }) => !present.has(name));
  if (lost.length) place.append(stranded(lost, () => keep(form)));
  if (isBeingEdited(form) && !form.querySelector(".conflict")) {
    place.append(element("p", "restored row muted small", "Your changes are back, and not saved yet.", button("Discard them", () => discard(form))));
  }
  form.dispatchEvent(new Event("restored", { bubbles: true }));
}

export function restoreDrafts() {
  const forms = [...document.querySelectorAll(FORMS)];
  for (const form of forms.filter((form) => !seen.has(form))) {
    seen.add(form);
    form.autocomplete = "off"; // or Back would put old text beside a new version
    const draft = sessionStorage.getItem(keyOf(form));
    if (draft) restore(form, JSON.parse(draft));
  }
  const main = document.getElementById("main");
  if (main.querySelector(":scope > .stranded")) return;
  const placed = new Set(forms.map(keyOf));
  for (const key of Object.keys(sessionStorage).filter((key) => key.startsWith(KEPT) && !placed.has(key))) {
    const { address, fields } = JSON.parse(sessionStorage.getItem(key));
    if (address === location.href) main.prepend(stranded(fields, () => sessionStorage.removeItem(key)));
  }
}

document.addEventListener("input", ({ target: { form } }) => form?.matches(FORMS) && keep(form));
document.addEventListener("click", (event) => {
  const form = event.target.closest("a[data-discard]")?.closest("form");
  if (!form) return;
  if (isBeingEdited(form) && !confirm("Discard what you typed?")) event.preventDefault();
  else forget(form);
});
addEventListener("beforeunload", (event) => isBeingEdited(document) && event.preventDefault());
