// What all of the app's pages do: keys, the reviewer's name, progress, and a few small controls.

const byId = id => document.getElementById(id);
export const fold = text => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();
export const ask = (address, fields) =>
  fetch(address, { headers: { "X-Requested-With": "fetch" }, ...fields && { method: "POST", body: new URLSearchParams(fields) } });

// The cookie has taken over from the key, which should not stay in the address bar.
const address = new URL(location);
if (address.searchParams.has("key")) {
  address.searchParams.delete("key");
  history.replaceState(null, "", address);
}

// A control names its keys in data-hotkey.
addEventListener("keydown", event => {
  const isTyping = event.target.matches("input:not([type=radio], [type=checkbox]), select, textarea");
  if (isTyping || event.ctrlKey || event.metaKey || event.altKey || document.querySelector("dialog[open]")) return;
  const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
  if (event.shiftKey && key.startsWith("Arrow")) return;  // it extends a selection
  const control = [...document.querySelectorAll("[data-hotkey]")]
    .find(each => each.dataset.hotkey.split(" ").includes(key) && !each.closest("[hidden]"));
  if (!control) return;
  event.preventDefault();
  // A key that is held down may move on, but must not decide again and again.
  if (event.repeat && !control.dataset.move) return;
  if (control.matches("input")) control.focus();
  control.click();
});

// A second press while a form is on its way would be taken for an answer on a page that she has not seen.
let isLeaving = false;
addEventListener("submit", event => {
  if (isLeaving) event.preventDefault();
  else if (!event.defaultPrevented) isLeaving = true;
});
addEventListener("pageshow", () => isLeaving = false);

const reviewer = byId("reviewer");
reviewer.addEventListener("change", () => ask(reviewer.action, new FormData(reviewer)));
reviewer.addEventListener("submit", event => {
  event.preventDefault();
  document.activeElement.blur();
});

function filterLines() {
  const words = fold(byId("filter").value).split(/\s+/).filter(Boolean);
  for (const line of document.querySelectorAll(".line")) {
    const said = fold(`${line.textContent} ${line.dataset.words}`);
    line.hidden = words.length ? !words.every(word => said.includes(word)) : "zero" in line.dataset && !byId("with-zeros").checked;
  }
  for (const part of document.querySelectorAll("[data-filtered]")) part.hidden = !part.querySelector(".line:not([hidden])");
  byId("no-match").hidden = Boolean(document.querySelector(".line:not([hidden])"));
}

if (byId("filter")) {
  for (const id of ["filter", "with-zeros"]) byId(id).addEventListener("input", filterLines);
  byId("filter").addEventListener("keydown", event => {
    if (event.key !== "Enter") return;
    const lines = [...document.querySelectorAll(".line:not([hidden])")], typed = fold(event.target.value.trim());
    (lines.find(line => fold(line.firstElementChild.textContent).startsWith(typed)) ?? lines[0])?.click();
  });
  filterLines();
}

async function followJob(job) {
  const bar = job.querySelector("progress");
  for (;;) {
    const state = await ask(job.dataset.state).then(answer => answer.json()).catch(() => null);
    if (state?.ended) return state.failed ? location.replace(job.dataset.outcome) : location.reload();
    byId("stage").textContent = state?.said ?? job.dataset.unreachable;
    if (state?.total) Object.assign(bar, { max: state.total, value: state.done });
    else bar.removeAttribute("value");
    if (!state) await new Promise(go => setTimeout(go, 2000));
  }
}

if (byId("job")) followJob(byId("job"));

byId("upload")?.addEventListener("change", ({ currentTarget: form, target }) => {
  if (!target.files.length) return;
  form.querySelector("[role=status]").hidden = false;
  form.requestSubmit();
});
byId("settings")?.addEventListener("change", () => byId("go").textContent = byId("go").dataset.changed);
byId("underlined")?.addEventListener("click", () => {
  const marks = [...document.querySelectorAll("mark")], at = marks.findIndex(each => each.matches(".chosen"));
  marks[at]?.classList.remove("chosen");
  const next = marks[(at + 1) % marks.length];
  next.classList.add("chosen");
  next.scrollIntoView({ block: "center" });
});
if (byId("underlined")) byId("underlined").hidden = !document.querySelector("mark");
byId("back")?.addEventListener("click", () => history.back());
byId("print")?.addEventListener("click", () => print());
byId("copy")?.addEventListener("click", async ({ target }) => {
  await navigator.clipboard.writeText(byId("methods").textContent);
  target.textContent = target.dataset.done;
});
