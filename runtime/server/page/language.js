// The page's language: the reader's last choice, or else the browser's.

const STORAGE_KEY = "kse-edge-language";
const preferred = navigator.languages.find((tag) => /^(zh|en)\b/.test(tag))?.slice(0, 2);
export let language = remembered() ?? preferred ?? "en";

function remembered(choice) {
  try {
    if (choice) localStorage.setItem(STORAGE_KEY, choice);
    return localStorage.getItem(STORAGE_KEY);
  } catch {
    return null; // storage is blocked
  }
}

function translatePage() {
  document.documentElement.lang = language;
  translate(document, language);
  for (const control of document.querySelectorAll("[data-zh-hint]")) {
    control.dataset.enHint ??= control.placeholder ?? control.ariaLabel;
    control.ariaLabel = control.dataset[`${language}Hint`];
    if ("placeholder" in control) control.placeholder = control.ariaLabel;
  }
}

export function switchLanguage() {
  language = language === "zh" ? "en" : "zh";
  remembered(language);
  translatePage();
}

// Keeps both languages on the element, so that a switch also changes what has been said.
export function say(element, { en, zh }) {
  Object.assign(element.dataset, { en, zh });
  const words = element.dataset[language];
  if (element.textContent !== words) element.textContent = words; // or it is read out again
}

for (const label of document.querySelectorAll("[data-zh]")) label.dataset.en = label.textContent;
translatePage();
