// The table of a tool's operations: searches it, ticks what is shown, and keeps its one field current.

const MANY = 40;

document.addEventListener("DOMContentLoaded", () => {
  const table = document.querySelector("[data-choice]");
  if (!table) return;
  const search = table.querySelector("[type=search]");
  const rows = [...table.querySelectorAll("[data-name]")].map((element) => ({
    element,
    name: element.dataset.name,
    text: element.querySelector("label").textContent.toLowerCase(),
    use: element.querySelector("[data-use]"),
    reads: element.querySelector("[data-reads]"),
  }));

  function update() {
    const chosen = rows.filter((row) => row.use.checked);
    table.querySelector("[type=hidden]").value = JSON.stringify({
      operations: chosen.map((row) => row.name),
      read_only: chosen.filter((row) => row.reads.checked).map((row) => row.name),
    });
    table.querySelector("[data-count]").textContent = chosen.length;
    table.querySelector("[data-many]").hidden = chosen.length <= MANY;
  }

  search.addEventListener("keydown", (event) => event.key === "Enter" && event.preventDefault());
  search.addEventListener("input", () => {
    const words = search.value.toLowerCase().split(/\s+/);
    for (const row of rows) row.element.hidden = !words.every((word) => row.text.includes(word));
  });
  table.addEventListener("click", ({ target: { dataset: { tick } } }) => {
    if (!tick) return;
    for (const row of rows.filter((row) => !row.element.hidden)) {
      row.use.checked = tick === "all" || (tick === "reads" && row.reads.checked);
    }
    update();
  });
  table.addEventListener("change", update);
  // After going back, the browser restores the ticks later than this runs.
  window.addEventListener("pageshow", update);
  update();
});
