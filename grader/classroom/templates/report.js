const table = document.getElementById("marks");
const body = table.tBodies[0];
const dialog = document.querySelector("dialog");
const collator = new Intl.Collator(undefined, { numeric: true });

function sortBy(header) {
  const sign = header.getAttribute("aria-sort") === "ascending" ? -1 : 1;
  for (const other of header.parentElement.cells) other.removeAttribute("aria-sort");
  header.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
  const numeric = header.classList.contains("number");
  const score = (text) => (text === "" || isNaN(text) ? -1 : Number(text));
  const compare = numeric ? (a, b) => score(a) - score(b) : collator.compare;
  const rows = [...body.rows].map((row) => [row.cells[header.cellIndex].textContent, row]);
  rows.sort(([a], [b]) => sign * compare(a, b));
  body.replaceChildren(...rows.map(([, row]) => row));
}

function filter(words) {
  for (const row of body.rows) row.hidden = !row.textContent.toLowerCase().includes(words);
}

// A student's section is inert text until it is opened, which keeps a large class quick.
function showStudent() {
  const [key, exercise] = location.hash.slice(1).split("/");
  const section = document.getElementById(`student/${exercise === undefined ? "" : key}`);
  if (!section) return dialog.close();
  dialog.lastElementChild.innerHTML = section.textContent;
  for (const slot of dialog.querySelectorAll("[data-solution]")) {
    const solution = document.getElementById(`solution/${slot.dataset.solution}`);
    if (solution) slot.append(solution.content.cloneNode(true));
  }
  if (!dialog.open) dialog.showModal();
  dialog.scrollTop = 0;
  for (const details of dialog.querySelectorAll("[data-exercise]")) {
    if (details.dataset.exercise !== exercise) continue;
    details.open = true;
    details.scrollIntoView();
  }
}

for (const button of table.tHead.querySelectorAll("button")) {
  button.addEventListener("click", () => sortBy(button.parentElement));
}
document.querySelector("input").addEventListener("input", (event) => {
  filter(event.target.value.trim().toLowerCase());
});
dialog.addEventListener("close", () => {
  if (!dialog.open && location.hash.includes("/")) history.replaceState(null, "", "#students");
});
addEventListener("hashchange", showStudent);
showStudent();
