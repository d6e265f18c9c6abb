// A report from the server. It marks more sentences than are shown, so that their number and
// order can change here, without the model.

export class Result {
  constructor(asked, { opening, body, closing }) {
    this.asked = asked;
    this.frame = { opening, closing };
    this.element = document.createElement("div");
    this.element.innerHTML = body; // the server has escaped the user's text
    this.lists = [...this.element.querySelectorAll("article")].map((article) => ({
      title: article.querySelector("h2")?.textContent,
      list: article.querySelector("ol"),
      choices: choicesIn(article),
    }));
  }

  get count() {
    return this.element.querySelectorAll("li").length;
  }

  select(count, order) {
    // Leaving the number's box asks again, and a rebuilt list would lose the click that left it.
    if (count === this.shown?.count && order === this.shown.order) return;
    this.shown = { count, order };
    for (const { list, choices } of this.lists) {
      for (const { rank, marked, plain } of choices) {
        if (rank <= count) plain.replaceWith(marked);
        else marked.replaceWith(plain);
      }
      const chosen = choices.filter(({ rank }) => rank <= count);
      if (order === "rank") chosen.sort((one, other) => one.rank - other.rank);
      list.replaceChildren(...chosen.map(({ item }) => item));
    }
  }

  asText() {
    const parts = this.lists.map(({ title, list }) => {
      const sentences = [...list.querySelectorAll("a")].map((link) => link.textContent);
      return [...(this.lists.length > 1 ? [title] : []), ...sentences].join("\n");
    });
    return parts.join("\n\n");
  }

  asReport() {
    const copy = this.element.cloneNode(true);
    for (const article of copy.querySelectorAll("article")) translate(article, article.lang);
    return this.frame.opening + copy.innerHTML + this.frame.closing;
  }
}

// In reading order.
function choicesIn(article) {
  const items = new Map([...article.querySelectorAll("li")].map((item) => [item.value, item]));
  return [...article.querySelectorAll("mark")].map((mark) => {
    const plain = document.createElement("span");
    Object.assign(plain, { className: mark.className, title: mark.title });
    plain.append(...mark.cloneNode(true).childNodes);
    const rank = Number(mark.dataset.rank);
    return { rank, item: items.get(rank), marked: mark.parentElement, plain };
  });
}
