// Take a result away: to the clipboard, or into a file.

export async function copyText(text) {
  // The clipboard interface is missing over plain HTTP, as on an office network.
  if (navigator.clipboard) return navigator.clipboard.writeText(text);
  const focused = document.activeElement;
  const holder = Object.assign(document.createElement("textarea"), { value: text, readOnly: true });
  holder.style.position = "fixed";
  document.body.prepend(holder);
  holder.select();
  const copied = document.execCommand("copy");
  holder.remove();
  focused.focus();
  if (!copied) throw new Error("The browser refused to copy.");
}

export function saveReport(html, name) {
  const href = URL.createObjectURL(new Blob([html], { type: "text/html" }));
  Object.assign(document.createElement("a"), { href, download: `${name}.html` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
