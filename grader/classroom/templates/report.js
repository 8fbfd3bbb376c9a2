const table = document.getElementById("marks");
const body = table.tBodies[0];
const headers = [...table.tHead.rows[0].cells];
const search = document.querySelector("input");
const dialog = document.querySelector("dialog");
const collator = new Intl.Collator(undefined, { numeric: true });
// Kept in the history, so that Back from a feedback page finds the table as it was left.
const view = { column: null, sign: 1, words: "", ...history.state };
const remember = () => history.replaceState(view, "");

function sort() {
  if (view.column === null) return;
  for (const header of headers) header.removeAttribute("aria-sort");
  const header = headers[view.column];
  header.setAttribute("aria-sort", view.sign > 0 ? "ascending" : "descending");
  const compare = header.classList.contains("number") ? (a, b) => a - b : collator.compare;
  const value = (cell) => cell.dataset.value ?? cell.textContent;
  const rows = [...body.rows].map((row) => [value(row.cells[view.column]), row]);
  rows.sort(([a], [b]) => !a - !b || view.sign * compare(a, b)); // blanks are always last
  body.replaceChildren(...rows.map(([, row]) => row));
}

const STROKED = { ł: "l", ø: "o", đ: "d", ı: "i", ß: "ss", æ: "ae", œ: "oe" };
function bare(text) {
  const letters = text.normalize("NFKD").toLowerCase().replace(/[\p{M}'’]/gu, "");
  return letters.replace(/./g, (letter) => STROKED[letter] ?? letter);
}
const texts = new Map([...body.rows].map((row) => {
  const cells = [...row.querySelectorAll("th, td:not(.score)")];
  return [row, bare([row.dataset.key, ...cells.map((cell) => cell.textContent)].join(" "))];
}));

function filter() {
  const words = bare(view.words).split(/[\s,;]+/);
  let shown = 0;
  for (const [row, text] of texts) {
    row.hidden = !words.every((word) => text.includes(word));
    shown += !row.hidden;
  }
  const count = shown < texts.size ? `${shown} of ${texts.size}` : "";
  document.querySelector("output").value = shown ? count : `No student matches “${view.words}”.`;
}

// A student's section is inert text until it is opened, which keeps a large class quick.
function showStudent() {
  const [key, exercise] = location.hash.slice(1).split("/");
  const section = document.getElementById(`student/${exercise === undefined ? "" : key}`);
  if (!section) return dialog.close();
  dialog.innerHTML = section.textContent;
  for (const slot of dialog.querySelectorAll("[data-solution]")) {
    const solution = document.getElementById(`solution/${slot.dataset.solution}`);
    if (solution) slot.append(solution.content.cloneNode(true));
  }
  if (!dialog.open) dialog.showModal();
  dialog.querySelector("main").focus();
  for (const details of dialog.querySelectorAll("[data-exercise]")) {
    if (details.dataset.exercise !== exercise) continue;
    details.open = true;
    details.scrollIntoView();
  }
}

// The first Tab goes to what is in view, and not back to the top.
function tabIntoView(event) {
  const pane = dialog.querySelector("main");
  if (event.key !== "Tab" || event.shiftKey || document.activeElement !== pane) return;
  const { top, bottom } = pane.getBoundingClientRect();
  const summaries = [...pane.querySelectorAll("summary")];
  const nearest = summaries.findLast((each) => each.getBoundingClientRect().top < top);
  const visible = summaries.find((each) => {
    const box = each.getBoundingClientRect();
    return box.bottom > top && box.top < bottom;
  });
  event.preventDefault();
  (visible ?? nearest ?? pane).focus({ preventScroll: true });
}

for (const [column, header] of headers.entries()) {
  header.firstElementChild.addEventListener("click", () => {
    Object.assign(view, { column, sign: view.column === column ? -view.sign : 1 });
    sort();
    remember();
  });
}
search.addEventListener("input", () => {
  view.words = search.value;
  filter();
  remember();
});
dialog.addEventListener("keydown", tabIntoView);
dialog.addEventListener("close", () => {
  if (!dialog.open && location.hash.includes("/")) history.replaceState(view, "", "#students");
});
addEventListener("hashchange", () => {
  remember();
  showStudent();
});
search.value = view.words;
sort();
filter();
showStudent();
