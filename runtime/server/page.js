const form = document.querySelector("form");
const statusLine = document.querySelector("#status");
const result = document.querySelector("#result");
let latest = new AbortController();

function show(message, { html = "", failed = false } = {}) {
  statusLine.textContent = message;
  statusLine.classList.toggle("failed", failed);
  result.innerHTML = html; // the server has escaped the user's text
}

async function fetchMarked(signal) {
  const { text, top_k, unit } = form.elements;
  const response = await fetch("marked", {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify({ text: text.value, top_k: top_k.valueAsNumber, unit: unit.value }),
    signal,
  });
  if (response.ok) return response.text();
  const refusal = await response.json().catch(() => ({}));
  throw new Error(refusal.detail ?? `The server answered ${response.status}.`);
}

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  latest.abort();
  latest = new AbortController();
  const { signal } = latest;
  const started = performance.now();
  show("Reading…");
  try {
    const html = await fetchMarked(signal);
    show(`Done in ${Math.round(performance.now() - started)} ms`, { html });
  } catch (error) {
    if (signal.aborted) return;
    const unreachable = error instanceof TypeError;
    show(unreachable ? "The server cannot be reached." : error.message, { failed: true });
  }
});

form.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) form.requestSubmit();
});
