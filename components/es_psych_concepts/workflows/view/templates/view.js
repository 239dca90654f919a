const fold = text => text.normalize("NFD").replace(/\p{M}/gu, "").replace(/\s+/g, " ").toLowerCase();
const control = id => document.getElementById(id);
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const notes = all("article").map(element => ({
  element,
  text: fold([element.parentElement.querySelector("h2").firstChild, ...all("h3, .whole .text", element)].map(each => each.textContent).join(" ")),
  findings: Object.entries(JSON.parse(element.dataset.findings)),
}));

function filter() {
  const [concept, status] = [control("concept").value, control("status").value];
  const words = fold(control("search").value.trim());
  for (const note of notes) {
    const fitting = note.findings.filter(([own, state]) => (!concept || own === concept) && (!status || state === status));
    note.element.hidden = !note.text.includes(words) || Boolean(concept || status) && !fitting.length;
    for (const passage of all(".evidence", note.element)) {
      const concepts = JSON.parse(passage.dataset.concepts);
      passage.hidden = !fitting.some(([own]) => concepts.includes(own));
    }
  }
  const links = all("nav a");
  all("section").forEach((chart, number) => {
    chart.hidden = !chart.querySelector("article:not([hidden])");
    if (links.length) links[number].hidden = chart.hidden;
  });
  const count = notes.filter(note => !note.element.hidden).length;
  control("count").value = count;
  control("nothing").hidden = count > 0;
}
document.querySelector(".toolbar").addEventListener("input", filter);
addEventListener("pageshow", filter);
control("whole").addEventListener("change", event => all(".whole").forEach(each => each.open = event.target.checked));
