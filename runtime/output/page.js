// Shared by the report and the server's page. The report can be read and followed without it.

function translate(root, language) {
  for (const label of root.querySelectorAll("[data-zh]")) {
    label.textContent = label.dataset[language];
    label.lang = language;
  }
}

// A report opens before its documents are read, and the first of them may have failed.
addEventListener("DOMContentLoaded", () => {
  const first = document.querySelector(".report > article");
  if (!first) return;
  document.documentElement.lang = first.lang;
  for (const part of document.querySelectorAll(".report > :not(article)")) {
    translate(part, first.lang);
  }
});

// Left to the browser, a jump to the list would move the text as well.
addEventListener("click", (event) => {
  const link = event.target.closest("article a, article li");
  if (!link) return;
  event.preventDefault();
  const isSelecting = !getSelection().isCollapsed && link.contains(getSelection().focusNode);
  if (event.detail && isSelecting) return;
  const from = link.querySelector("a") ?? link;
  const to = document.getElementById(from.hash.slice(1));
  for (const old of document.querySelectorAll(".current")) old.classList.remove("current");
  for (const end of [from, to]) end.classList.add("current");
  const item = to.closest("li");
  (item ?? to).scrollIntoView({ block: item ? "nearest" : "start" });
  to.focus({ preventScroll: true });
});

// A browser copies colours too, and the dark theme's would paste as white on white.
addEventListener("copy", (event) => {
  if (document.activeElement.matches("input, textarea") || getSelection().isCollapsed) return;
  event.clipboardData.setData("text/plain", getSelection().toString());
  event.preventDefault();
});
