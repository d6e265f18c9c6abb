// The controls, and the one request that may be running.

import { language, say, switchLanguage } from "./language.js";
import { fetchReport } from "./request.js";
import { Result } from "./result.js";
import { copyText, saveReport } from "./taking.js";

const ui = Object.fromEntries([...document.querySelectorAll("[id]")].map((each) => [each.id, each]));
const meter = document.querySelector("progress");
const MAX_MIB = Number(ui.picker.dataset.mib);
const MAX_COUNT = Number(ui.count.max);
const WORDS = {
  empty: { en: "Paste a text, or open a file.", zh: "请先粘贴文字，或打开一个文件。" },
  wordless: { en: "The question has no words in it.", zh: "问题里没有文字，请重新输入。" },
  oneFile: { en: "Drop one file at a time.", zh: "一次只能拖入一个文件。" },
  large: {
    en: `This file is larger than ${MAX_MIB} MB. Split it, or save it without pictures.`,
    zh: `文件超过了 ${MAX_MIB} MB。请拆分，或去掉图片后另存。`,
  },
  receiving: { en: "Sending…", zh: "正在发送…" },
  reading: { en: "Opening the file…", zh: "正在读取文件…" },
  waiting: { en: "Waiting for the model…", zh: "正在等待处理…" },
  cancelled: { en: "Cancelled.", zh: "已取消。" },
  stale: { en: "This is the earlier result. Press Find to update it.", zh: "下面是之前的结果，点“开始查找”更新。" },
  copied: { en: "Copied.", zh: "已复制。" },
  notCopied: { en: "Copying was blocked. Select the sentences instead.", zh: "浏览器不允许复制，请手动选中句子。" },
  scoring: (percent) => ({ en: `Reading… ${percent}%`, zh: `正在分析… ${percent}%` }),
  found: (count) => ({ en: `${count} marked.`, zh: `已标出 ${count} 处。` }),
};

let file = null;
let running = null; // what was asked, and how to stop it
let results = []; // the one on show, and the same document in the other unit

function asked() {
  const column = ui.column.hidden ? "" : ui.column.value.trim();
  const query = ui.query.value.trim();
  return { text: file ? "" : ui.text.value, file, column, query, unit: ui.unit.value };
}

const isSame = (one, other) => Object.keys(one).every((key) => one[key] === other[key]);
const isStale = () => results.length > 0 && !isSame(results[0].asked, asked());

function tell(words, failed = false) {
  say(ui.status, words);
  ui.status.classList.toggle("failed", failed);
  ui.result.classList.toggle("stale", isStale());
  if (failed) ui.state.scrollIntoView({ block: "nearest" });
}

function objection({ text, file, query }) {
  if (!file && !text.trim()) return WORDS.empty;
  if (file?.size > MAX_MIB * 2 ** 20) return WORDS.large;
  if (query && !/[\p{L}\p{N}]/u.test(query)) return WORDS.wordless;
}

function setRunning(request) {
  running?.controller.abort();
  running = request;
  if (document.activeElement === ui.cancel) ui.find.focus({ preventScroll: true });
  meter.hidden = ui.cancel.hidden = !running;
  ui.result.ariaBusy = Boolean(running);
}

function showProgress({ stage, done }) {
  if (done) meter.value = done;
  else meter.removeAttribute("value");
  tell(done ? WORDS.scoring(Math.floor(100 * done)) : WORDS[stage]);
}

// Resolves to true once the result is on show.
async function find() {
  const wanted = asked();
  if (running && isSame(running.wanted, wanted)) return false;
  setRunning(null);
  const fault = objection(wanted);
  if (fault) return tell(fault, true);
  const known = results.find((each) => isSame(each.asked, wanted));
  if (known) return show(known);
  const controller = new AbortController();
  setRunning({ wanted, controller });
  showProgress({ stage: "receiving" });
  try {
    const report = await fetchReport(wanted, MAX_COUNT, controller.signal, showProgress);
    setRunning(null);
    return show(new Result(wanted, report));
  } catch (error) {
    if (running?.controller !== controller) return false;
    setRunning(null);
    tell(error.words, true);
    if (!ui.column.hidden) ui.column.focus();
  }
}

function show(result) {
  const other = results.find((each) => each.asked.unit !== result.asked.unit);
  results = other ? [result, other] : [result];
  ui.result.replaceChildren(result.element);
  ui.take.hidden = false;
  applyView();
  return true;
}

function applyView() {
  if (!results.length) return;
  const count = Math.floor(ui.count.valueAsNumber);
  results[0].select(count >= 1 ? count : Number(ui.count.defaultValue), ui.order.value);
  translate(ui.result, language);
  describeResult();
}

function describeResult() {
  if (results.length && !running) tell(isStale() ? WORDS.stale : WORDS.found(results[0].count));
}

async function findAndReveal() {
  const focused = document.activeElement;
  if (!(await find()) || isStale()) return;
  // During long work, the reader may have moved to another box.
  const { activeElement } = document;
  if (activeElement !== focused && activeElement.matches("input, textarea, select")) return;
  const { top } = ui.result.getBoundingClientRect();
  if (top < 0 || top > innerHeight / 2) scrollBy(0, ui.source.getBoundingClientRect().bottom);
  ui.text.scrollTop = 0;
  ui.result.focus({ preventScroll: true });
}

function useFile(chosen) {
  file = chosen;
  ui.text.hidden = Boolean(file);
  ui.chosen.hidden = !file;
  ui["file-name"].textContent = file?.name ?? "";
  const suffixes = ui.picker.dataset.records.split(",");
  ui.column.hidden = !suffixes.some((suffix) => file?.name.toLowerCase().includes(suffix));
  ui.column.value = ui.picker.value = ""; // so that the same file can be picked again
  if (file) return findAndReveal();
  setRunning(null);
  tell(WORDS.empty);
  describeResult();
  ui.text.focus();
}

ui.source.addEventListener("submit", (event) => {
  event.preventDefault();
  findAndReveal();
});
ui.source.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) ui.source.requestSubmit();
});
ui.source.addEventListener("input", describeResult);
ui.open.addEventListener("click", () => ui.picker.click());
ui.picker.addEventListener("change", () => ui.picker.files.length && useFile(ui.picker.files[0]));
ui.remove.addEventListener("click", () => useFile(null));
ui.cancel.addEventListener("click", () => {
  setRunning(null);
  tell(WORDS.cancelled);
});
ui.count.addEventListener("input", () => ui.count.value && applyView());
ui.count.addEventListener("change", () => {
  const typed = Math.floor(ui.count.valueAsNumber) || Number(ui.count.defaultValue);
  ui.count.value = Math.min(Math.max(typed, 1), MAX_COUNT);
  applyView();
});
ui.order.addEventListener("change", applyView);
ui.unit.addEventListener("change", () => (results.length || running) && find());
ui.language.addEventListener("click", switchLanguage);
ui.copy.addEventListener("click", () => {
  copyText(results[0].asText()).then(() => tell(WORDS.copied), () => tell(WORDS.notCopied, true));
});
ui.download.addEventListener("click", () => {
  const stem = results[0].asked.file?.name.replace(/\.\w+$/, "");
  const kind = language === "zh" ? "关键句" : "key-sentences";
  saveReport(results[0].asReport(), stem ? `${stem}-${kind}` : kind);
});

for (const type of ["dragover", "dragleave", "drop"]) {
  addEventListener(type, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    document.body.classList.toggle("dropping", type === "dragover");
    const { files } = event.dataTransfer;
    if (type !== "drop" || !files.length) return;
    if (files.length > 1) tell(WORDS.oneFile, true);
    else useFile(files[0]);
  });
}

// A quick result moves the page, so the second half of a double click could land on anything.
function ignoreSecondClick(event) {
  if (event.detail < 2 || !event.target.closest("#take, #result, #cancel")) return;
  event.preventDefault();
  event.stopPropagation();
}
addEventListener("click", ignoreSecondClick, { capture: true });

new ResizeObserver(() => {
  const stays = getComputedStyle(ui.bar).position === "sticky";
  ui.result.style.setProperty("--bar", `${stays ? ui.bar.offsetHeight : 0}px`);
}).observe(ui.bar);
