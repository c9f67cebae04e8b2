"use strict";
const form = document.getElementById("filter");
const more = document.getElementById("more");
const step = Number(more.dataset.step);
const rows = Array.from(document.querySelectorAll(".list details"), (node) => ({
  node,
  text: Array.from(node.querySelectorAll("summary .name, .verdict, code"), (part) => part.textContent)
    .join(" ").toLowerCase(),
}));
let limit = step;

// Only a page of rows is laid out, which keeps typing quick with any number of tables.
function update() {
  const text = form.elements.text.value.trim().toLowerCase();
  const state = form.elements.state.value;
  let matches = 0;
  for (const row of rows) {
    const match = row.text.includes(text) && (!state || row.node.className === state);
    const hidden = !match || ++matches > limit;
    if (row.node.hidden !== hidden) row.node.hidden = hidden;
  }
  more.hidden = matches <= limit;
  document.getElementById("count").textContent =
    `Showing ${Math.min(matches, limit).toLocaleString("en")} of ${matches.toLocaleString("en")}.`;
}

form.addEventListener("input", () => { limit = step; update(); });
form.addEventListener("submit", (event) => event.preventDefault());
more.addEventListener("click", () => { limit *= 2; update(); });
form.hidden = false;
update();
