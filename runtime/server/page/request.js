// Send a text or a file, and follow the server's lines of JSON until the report arrives.

class Refusal extends Error {
  constructor(words) {
    super(words.en);
    this.words = words;
  }
}

const UNREACHABLE = {
  en: "The server cannot be reached. Check that it is running, and try again.",
  zh: "连不上服务器。请确认它还在运行，然后重试。",
};
const FILE_GONE = {
  en: "The file was changed or moved, or is a folder. Open it again.",
  zh: "文件已被修改或移走，或者这是一个文件夹。请重新打开文件。",
};

export async function fetchReport({ text, file, column, query, unit }, most, signal, onProgress) {
  const fields = { top_k: most, unit, ...(query && { query }) };
  const headers = { Accept: "application/x-kse-edge-page" };
  let body;
  if (file) {
    await file.slice(0, 1).arrayBuffer().catch(() => Promise.reject(new Refusal(FILE_GONE)));
    body = new FormData();
    for (const field of Object.entries({ ...fields, text_field: column, file })) body.set(...field);
  } else {
    body = JSON.stringify({ ...fields, text });
    headers["Content-Type"] = "application/json";
  }
  try {
    const route = file ? "v1/extract/file" : "v1/extract";
    const response = await fetch(route, { method: "POST", headers, body, signal });
    if (!response.ok) throw new Refusal(refusedWith(response.status));
    let report;
    for await (const line of lines(response)) {
      if (line.error) throw new Refusal(line.error);
      if (line.stage) onProgress(line);
      else report = line;
    }
    if (report) return report;
  } catch (error) {
    if (error instanceof Refusal) throw error;
  }
  throw new Refusal(UNREACHABLE);
}

// The server words its own refusals, so this one comes from a proxy in front of it.
function refusedWith(status) {
  return {
    en: `The request was refused (error ${status}). Try again, or try a smaller document.`,
    zh: `请求被拒绝（错误 ${status}）。请重试，或换一份小一些的文档。`,
  };
}

async function* lines(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let part; !(part = await reader.read()).done; ) {
    const whole = part.value.split("\n");
    whole[0] = rest + whole[0];
    rest = whole.pop();
    yield* whole.map((line) => JSON.parse(line));
  }
}
