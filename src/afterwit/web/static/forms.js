// Sends forms to the JSON API.
//   form[data-api="POST /api/…"]   where it goes; a field named a.b becomes {"a": {"b": …}}
//   form[data-confirm]             a question to ask first
//   form[data-unsaved]             a question to ask before another form's answer draws over its changes
//   form[data-done]                what to say afterwards, unless the answer has a `message`
//   form[data-then]                where to go afterwards; {a.b} is taken from the answer
//   form[data-check]               a route that lists the form's problems as it is typed
//   form[data-filter]              a GET form that applies itself
//   [data-if-changed]              fields inside it are sent only when they were changed
//   [data-json]                    a field whose value is JSON
//   fieldset[name]                 a list: for each ticked or filled [data-item], its value or else the [data-key]s of its row
import { NO_ANSWER, isBeingEdited, isChanged, refresh } from "./page.js";

const filled = (row) =>
  Object.fromEntries([...row.querySelectorAll("[data-key]")].filter((f) => f.value).map((f) => [f.dataset.key, valueOf(f)]));

function valueOf(field) {
  if (field.type === "fieldset") {
    const isChosen = (item) => (item.type === "checkbox" ? item.checked : item.value);
    return [...field.querySelectorAll("[data-item]")].filter(isChosen).map((item) => item.dataset.item || filled(item.closest("li")));
  }
  if (field.type === "checkbox") return field.checked;
  if (field.type === "number") return field.value === "" ? null : field.valueAsNumber;
  return "json" in field.dataset ? JSON.parse(field.value) : field.value;
}

function bodyOf(form, button) {
  const body = Object.create(null);
  for (const field of form.elements) {
    if (!field.name || (field.closest("[data-if-changed]") && !isChanged(field))) continue;
    if (field.type === "submit" && field !== button) continue;
    const keys = field.name.split(".");
    const last = keys.pop();
    keys.reduce((table, key) => (table[key] ??= Object.create(null)), body)[last] = valueOf(field);
  }
  return JSON.stringify(body);
}

async function send(method, address, body) {
  const request = { method, headers: { "Content-Type": "application/json" }, body };
  const response = await fetch(address, request).catch(() => {
    throw new Error(NO_ANSWER);
  });
  const answer = await response.json().catch(() => ({ detail: `${response.status} ${response.statusText}` }));
  if (!response.ok) throw new Error(answer.detail);
  return answer;
}

function showFault(form, text) {
  const old = form.querySelector(".fault");
  if (old?.textContent === text) return;
  old?.remove();
  if (!text) return;
  const fault = Object.assign(document.createElement("p"), { className: "fault", role: "alert", textContent: text });
  (form.querySelector("[data-faults]") ?? form).append(fault);
}

let fading;
function say(text) {
  const toast = document.getElementById("toast");
  toast.textContent = text ?? "";
  clearTimeout(fading);
  fading = setTimeout(() => (toast.textContent = ""), 7000);
}

async function submit(form, button) {
  const { api, done, then } = form.dataset;
  const unsaved = [...document.querySelectorAll("[data-unsaved]")].find((other) => other !== form && isBeingEdited(other));
  const question = unsaved?.dataset.unsaved ?? form.dataset.confirm;
  if (form.ariaBusy === "true" || (question && !confirm(question))) return;
  form.ariaBusy = "true";
  clearTimeout(typing);
  try {
    const answer = await send(...api.split(" "), bodyOf(form, button));
    if (then) {
      sessionStorage.setItem("toast", answer.message || done || "");
      const lookUp = (_, path) => encodeURIComponent(path.split(".").reduce((value, key) => value[key], answer));
      return location.assign(then.replace(/\{([\w.]+)\}/g, lookUp));
    }
    await refresh({ whole: true });
    say(answer.message || done);
  } catch (error) {
    if (form.isConnected && !form.matches(".unseen")) showFault(form, error.message);
    else say(error.message);
  } finally {
    form.ariaBusy = "false";
  }
}

function diffLine(line) {
  const element = (name, properties) => Object.assign(document.createElement(name), properties);
  if (line.startsWith("+++ ")) return element("span", { className: "file", textContent: line.slice(4) });
  const className = { "+": "added", "-": "removed", " ": "kept" }[line[0]];
  if (!className) return element("span", { className: "remark", textContent: line });
  const shown = element("span", { className });
  shown.append(element("b", { textContent: line[0] }), line.slice(1));
  return shown;
}

const diffLines = (diff) => diff.replace(/^--- .*\n(?=\+\+\+ )|^@@ -0,0 .*\n/gm, "").trimEnd().split("\n").map(diffLine);

async function check(form) {
  const asked = bodyOf(form);
  const answer = await send("POST", form.dataset.check, asked).catch((error) => ({ problems: [error.message] }));
  if (asked !== bodyOf(form) || form.ariaBusy === "true") return;
  showFault(form, answer.problems.join("\n"));
  if (answer.diff) form.querySelector("[data-preview] .diff")?.replaceChildren(...diffLines(answer.diff));
}

function filter(form) {
  const query = new URLSearchParams([...new FormData(form)].filter(([, value]) => value));
  history.replaceState(null, "", location.pathname + (query.size ? `?${query}` : ""));
  refresh();
}

document.addEventListener("submit", (event) => {
  if (!event.target.dataset.api) return;
  event.preventDefault();
  submit(event.target, event.submitter);
});

let typing;
document.addEventListener("input", ({ target: { form } }) => {
  const act = form?.dataset.check ? check : form && "filter" in form.dataset ? filter : null;
  clearTimeout(typing);
  if (act) typing = setTimeout(() => act(form), 200);
});

say(sessionStorage.getItem("toast"));
sessionStorage.removeItem("toast");
