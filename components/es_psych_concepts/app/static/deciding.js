// Choose a highlighted finding, and decide on it. The server makes every part of the page; this only swaps them.

import { ask } from "./app.js";

const panel = document.getElementById("panel"), about = document.getElementById("about"), said = document.getElementById("said");
const RETRY_MILLISECONDS = 1500, SAID_MILLISECONDS = 2000;
// The chosen finding's key, and this page's decisions, the latest last.
let chosen = null;
const made = [];
// Whether the chosen finding is where a decision left her, and not one that she went to.
let hasMovedOn = false;

const labels = () => [...document.querySelectorAll("main .label[data-key]")];
const labelOf = key => labels().find(each => each.dataset.key === key);
const detailsOf = key => document.querySelector(`[data-details="${CSS.escape(key)}"]`);
export const chosenMarks = () => [...document.querySelectorAll("mark.chosen")];

let fading;
function say(text, isProblem = false) {
  clearTimeout(fading);
  if (text === panel.dataset.saved) fading = setTimeout(() => say(""), SAID_MILLISECONDS);
  said.textContent = text;
  said.className = isProblem ? "problem" : "";
}

function choose(key, { scroll = true } = {}) {
  const label = labelOf(key), details = label && detailsOf(key);
  if (!details) return false;
  chosen = key;
  for (const each of document.querySelectorAll(".chosen")) each.classList.remove("chosen");
  for (const each of [label, ...document.querySelectorAll(`mark[data-keys~="${CSS.escape(key)}"]`)]) each.classList.add("chosen");
  about.replaceChildren(...details.cloneNode(true).childNodes);
  const { kind } = JSON.parse(details.dataset.place);
  for (const set of panel.querySelectorAll("[data-kinds]")) set.hidden = !["*", kind].some(each => set.dataset.kinds.split(" ").includes(each));
  for (const button of panel.querySelectorAll(".status")) button.setAttribute("aria-pressed", button.dataset.choice === details.dataset.choice);
  // With the focus here, Tab and a screen reader go on from the finding.
  label.tabIndex = -1;
  label.setAttribute("aria-label", label.title);
  label.focus({ preventScroll: true });
  const { top, bottom } = label.getBoundingClientRect();
  if (scroll && (top < 110 || bottom > panel.getBoundingClientRect().top - 50)) label.scrollIntoView({ block: "center" });
  return true;
}

// With nothing chosen yet, it starts from what is in view.
function move(step) {
  const all = labels(), at = all.findIndex(each => each.dataset.key === chosen);
  const next = at < 0 ? all.find(each => each.getBoundingClientRect().top > 80) ?? all.at(-1) : all[at + step];
  return Boolean(next) && choose(next.dataset.key);
}

// Nothing is shown as saved before the server says so. While the cohort is busy, it asks again.
async function send(address, fields) {
  for (;;) {
    const answer = await ask(address, fields).catch(() => null);
    if (answer?.ok) return answer;
    if (answer?.status !== 503) throw new Error((await answer?.json().catch(() => null))?.problem ?? panel.dataset.unreachable);
    say(panel.dataset.waiting, true);
    await new Promise(go => setTimeout(go, RETRY_MILLISECONDS));
  }
}

async function renew(source) {
  const parts = [...document.querySelectorAll("[data-source]")].filter(each => each.dataset.source === source || "always" in each.dataset);
  await Promise.all(parts.map(async part => {
    const fresh = document.createElement("template");
    fresh.innerHTML = await (await send(part.dataset.source)).text();
    const { scrollLeft, scrollTop } = part, replacement = fresh.content.firstElementChild;
    part.replaceWith(replacement);
    replacement.scrollTo(scrollLeft, scrollTop);
  }));
}

// Quick keys wait their turn, and each acts on the finding that is chosen by then. After a failure they are dropped.
let queue = Promise.resolve(), waiting = 0, failures = 0;
export function inTurn(step) {
  const failuresThen = failures;
  waiting++;
  queue = queue.then(() => failures === failuresThen && step()).catch(error => {
    failures++;
    say(error.message, true);
  }).finally(() => panel.setAttribute("aria-busy", --waiting > 0));
  panel.setAttribute("aria-busy", true);
}
addEventListener("beforeunload", event => waiting && event.preventDefault());

export async function save(address, fields, source) {
  const { decision } = await (await send(address, fields)).json();
  made.push({ decision, source, key: chosen });
  await renew(source);
  say(panel.dataset.saved);
  const own = document.querySelector(`[data-decision="${decision}"]`)?.dataset.details;
  if (own) choose(made.at(-1).key = own, { scroll: false });
}

// Past the last finding, a key too many must not decide on it again.
let isAtEnd = false;

async function decide(choice) {
  const details = chosen && detailsOf(chosen);
  if (!details || isAtEnd) return;
  await save("/decisions", { ...JSON.parse(details.dataset.place), choice }, details.closest("[data-source]").dataset.source);
  if (move(1)) return;
  say(panel.dataset.last);
  isAtEnd = waiting > 1;
  inTurn(() => isAtEnd = false);
}

// A finding that she has gone to and that has a decision loses that one. Otherwise the last decision goes.
async function undo() {
  const details = chosen && detailsOf(chosen), own = Number(details?.dataset.decision);
  const last = own && !hasMovedOn ? { decision: own, key: chosen, source: details.closest("[data-source]").dataset.source } : made.at(-1);
  if (!last) return say(panel.dataset.nothingToUndo);
  await send(`/decisions/${last.decision}/undo`, {});
  made.splice(0, Infinity, ...made.filter(each => each.decision !== last.decision));
  await renew(last.source);
  if (!choose(last.key)) move(1);
  hasMovedOn = made.length > 0;
  say(panel.dataset.undone);
}

function goTo(step) {
  inTurn(() => {
    hasMovedOn = false;
    say("");
    step();
  });
}

panel.addEventListener("click", ({ target }) => {
  const button = target.closest("button");
  if (button?.dataset.move) goTo(() => move(Number(button.dataset.move)));
  else if (button?.dataset.choice) inTurn(() => decide(button.dataset.choice).then(() => hasMovedOn = true));
  else if (button?.id === "undo") inTurn(undo);
  else if (button?.id === "open") queue.then(() => labelOf(chosen).closest(".evidence").querySelector(".date a").click());
});

document.querySelector("main").addEventListener("click", ({ target }) => {
  const keys = (target.dataset.key ?? target.dataset.keys)?.split(" ");
  // Another click on words with several findings goes to the next of them.
  if (keys && getSelection().isCollapsed) goTo(() => choose(keys[(keys.indexOf(chosen) + 1) % keys.length], { scroll: false }));
});

const names = document.getElementById("names");
function showNames(areShown) {
  names.setAttribute("aria-pressed", areShown);
  document.querySelector(".notes").classList.toggle("brief", !areShown);
  sessionStorage.names = areShown ? "shown" : "";
  if (chosen) choose(chosen);
}
if (names) {
  showNames(Boolean(sessionStorage.names));
  names.addEventListener("click", () => showNames(!sessionStorage.names));
}

document.addEventListener("click", event => {
  // Coming back from another page, she finds her place again.
  if (chosen && event.target.closest("a")) history.replaceState(null, "", `#${chosen}`);
  // A link to a finding or a note that is on this page needs no new page.
  const link = event.target.closest(".timeline a[href*='#']"), key = link?.hash.slice(1);
  if (!link || !(labelOf(key) || document.getElementById(key))) return;
  event.preventDefault();
  goTo(() => choose(key) || document.getElementById(key).scrollIntoView());
});

// Nothing else is chosen for her, so that a stray key decides nothing.
choose(location.hash.slice(1));
