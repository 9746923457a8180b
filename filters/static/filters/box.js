// Tries the form's filter on the sample whenever either changes.
document.addEventListener("DOMContentLoaded", () => {
  const box = document.getElementById("filter-box");
  if (!box) return;
  const form = document.getElementById("filter_form");
  const sample = document.getElementById("filter-sample");
  const result = document.getElementById("filter-trial");
  let timer;
  let latest;

  async function run(signal) {
    if (!sample.value) return result.replaceChildren();
    const body = new FormData(form);
    body.set("sample", sample.value);
    try {
      const reply = await fetch(box.dataset.url, { method: "POST", body, signal });
      if (!reply.ok || reply.redirected) throw new Error(reply.statusText);
      result.innerHTML = await reply.text();
    } catch {
      if (!signal.aborted) result.textContent = box.dataset.failed;
    }
  }

  function soon() {
    clearTimeout(timer);
    latest?.abort();
    latest = new AbortController();
    timer = setTimeout(run, 250, latest.signal);
  }

  form.addEventListener("input", soon);
  form.addEventListener("change", soon);
  // A sample is not an unsaved change.
  for (const name of ["input", "change"]) {
    sample.addEventListener(name, (event) => {
      event.stopPropagation();
      soon();
    });
  }
});
