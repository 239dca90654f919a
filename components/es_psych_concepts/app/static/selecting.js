// Add a finding: from words that are selected in a note, or that are typed and then looked up in the notes.

import { fold } from "./app.js";
import { chosenMarks, inTurn, save } from "./deciding.js";

const dialog = document.getElementById("adding"), form = dialog.querySelector("form"), fields = form.elements;
const subjects = [...fields.subject.options], AROUND = 30;
// Each has a part of a note, and where the words start and end in its text.
let occurrences = [];

const textOf = part => part.querySelector(".text").textContent;

function occurrenceOf(range) {
  const part = range.startContainer.parentElement?.closest("[data-note] [data-start]");
  if (!part) return null;
  const ahead = new Range();
  ahead.setStart(part.querySelector(".text"), 0);
  ahead.setEnd(range.startContainer, range.startOffset);
  const start = ahead.toString().length;
  return { part, start, end: Math.min(start + range.toString().length, textOf(part).length) };
}

function selected() {
  const selection = getSelection(), marks = chosenMarks(), range = new Range();
  if (!selection.isCollapsed) return occurrenceOf(selection.getRangeAt(0));
  if (!marks.length) return null;
  range.setStart(marks[0].firstChild, 0);
  range.setEndAfter(marks.at(-1));
  return occurrenceOf(range);
}

// Case, accents and line breaks do not count.
function lookUp(typed) {
  const words = fold(typed).split(/\s+/).filter(Boolean).map(word => word.replace(/[.*+?^${}()|[\]\\]/g, "\\$&"));
  if (!words.length) return [];
  const pattern = new RegExp(words.join("\\s+"), "g");
  return [...document.querySelectorAll("[data-note] [data-start]")].flatMap(part => {
    const folded = textOf(part).replace(/[A-Z\u00c0-\u024f]/g, letter => fold(letter)[0]);
    return [...folded.matchAll(pattern)].map(found => ({ part, start: found.index, end: found.index + found[0].length }));
  }).slice(0, 100);
}

function offer(found) {
  occurrences = found;
  fields.occurrence.replaceChildren(...found.map(({ part, start, end }) => {
    const text = textOf(part), day = part.closest("[data-note]").querySelector("time").textContent;
    return new Option(`${day}: …${text.slice(Math.max(0, start - AROUND), start)}[${text.slice(start, end)}]${text.slice(end, end + AROUND)}…`);
  }));
  if (!found.length) fields.occurrence.add(new Option(fields.words.value ? form.dataset.noWords : ""));
  // With one place or none there is nothing to choose, and Tab passes it by.
  fields.occurrence.disabled = found.length < 2;
  fields.words.setCustomValidity(found.length ? "" : form.dataset.noWords);
}

function narrow() {
  const typed = fold(fields.what.value.trim()), words = typed.split(/\s+/);
  const fitting = subjects.filter(each => words.every(word => fold(each.text).includes(word)));
  const rank = each => (fold(each.text).startsWith(typed) ? 0 : 1000) + (typed ? each.text.length : 0);
  fields.subject.replaceChildren(...fitting.sort((one, other) => rank(one) - rank(other)));
  fields.subject.selectedIndex = typed ? 0 : -1;
  settleSubject();
}

function settleSubject() {
  const subject = fields.subject.selectedOptions[0], isDrug = subject?.dataset.kind === "medications";
  [fields.status.hidden, fields.action.hidden] = [isDrug, !isDrug];
  fields.what.setCustomValidity(subject ? "" : form.dataset.badLabel);
}

// Pressing the button must not clear the selection.
document.getElementById("add").addEventListener("mousedown", event => event.preventDefault());
document.getElementById("add").addEventListener("click", () => inTurn(() => {
  const own = selected(), hasSelection = own && !getSelection().isCollapsed;
  form.reset();
  fields.words.value = own ? textOf(own.part).slice(own.start, own.end).replace(/\s+/g, " ").trim() : "";
  offer(own ? [own] : []);
  narrow();
  dialog.showModal();
  if (hasSelection) fields.what.focus();
  else fields.words.select();
}));

fields.words.addEventListener("input", () => offer(lookUp(fields.words.value)));
fields.what.addEventListener("input", narrow);
fields.what.addEventListener("keydown", event => {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key], list = fields.subject;
  if (!step) return;
  event.preventDefault();
  list.selectedIndex = Math.max(0, Math.min(list.length - 1, list.selectedIndex + step));
  settleSubject();
});
fields.subject.addEventListener("change", settleSubject);
fields.cancel.addEventListener("click", () => dialog.close());

form.addEventListener("submit", event => {
  event.preventDefault();
  const { part, start, end } = occurrences[fields.occurrence.selectedIndex], subject = fields.subject.selectedOptions[0];
  const { note, digest, source } = part.closest("[data-note]").dataset, text = textOf(part), { kind } = subject.dataset;
  // The server counts characters, and a script counts an emoji as two.
  const place = at => Number(part.dataset.start) + [...text.slice(0, at)].length;
  const choice = (kind === "medications" ? fields.action : fields.status).value;
  const finding = { note, digest, kind, label: subject.value, start: place(start), end: place(end), words: text.slice(start, end), choice };
  dialog.close();
  getSelection().removeAllRanges();
  inTurn(() => save("/decisions/added", finding, source));
});
