/** @typedef {Node | string | null | undefined | false} Content */

/**
 * The one way by which anything gets on the page. Strings become text, so no name is ever taken for markup.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {Content[]} contents
 */
export function element(tag, properties, ...contents) {
  const made = document.createElement(tag);
  Object.assign(made, properties);
  for (const content of contents) if (content) made.append(content);
  return made;
}

/** @param {string} selector of something in page.html */
export const fixture = (selector) => /** @type {HTMLElement} */ (document.querySelector(selector));

/** @param {string} className @param {Content[]} contents */
export const block = (className, ...contents) => element("div", { className }, ...contents);

/** @param {Content[]} contents */
export const remark = (...contents) => element("p", { className: "soft" }, ...contents);

/** @param {string} title */
export const subheading = (title) => element("h3", {}, title);

/** The id is its name in the menu too. @param {string} id @param {string} title @param {Content[]} contents */
export const section = (id, title, ...contents) =>
  element("section", { id }, element("h2", {}, title), ...contents);

/** @param {string} title @param {string[]} lines */
export const banner = (title, lines) =>
  element(
    "div",
    { className: "banner", role: "alert" },
    element("strong", {}, title),
    ...lines.map((line) => element("p", {}, line)),
  );

/** @param {string} what @param {string} flags */
export const notCollected = (what, flags) =>
  remark(`No ${what} in this profile. Record with `, element("code", {}, `rankfit profile ${flags}`), ".");

/** @param {string} text @param {string} title @param {() => void} onclick */
export const button = (text, title, onclick) => element("button", { title, ariaLabel: title, onclick }, text);

/** @param {string} label @param {string[]} options @param {(index: number) => void} onChoice */
export function choice(label, options, onChoice) {
  const list = element("select", { ariaLabel: label }, ...options.map((text) => element("option", {}, text)));
  list.onchange = () => onChoice(list.selectedIndex);
  return options.length > 1 && element("label", {}, `${label} `, list);
}

/** @param {string} label @param {Partial<HTMLInputElement>} properties @param {(text: string) => void} onText */
export function field(label, properties, onText) {
  const input = element("input", properties);
  input.oninput = () => onText(input.value);
  return element("label", {}, `${label} `, input);
}

/** @param {([label: string, value: string, note: string] | null | undefined | false)[]} figures */
export const cards = (...figures) =>
  element(
    "dl",
    { className: "cards" },
    ...figures.map(
      (figure) =>
        figure &&
        block(
          "",
          element("dt", { className: "soft" }, figure[0]),
          element("dd", { className: "value" }, figure[1]),
          element("dd", { className: "soft" }, figure[2]),
        ),
    ),
  );

/** @param {string} line */
export function commandLine(line) {
  const code = element("code", {}, ...line.split(/(?<= )/).map((word) => element("span", {}, word)));
  const copy = button("Copy", "Copy the command", async () => {
    getSelection()?.selectAllChildren(code);
    try {
      await navigator.clipboard.writeText(line);
      copy.textContent = "Copied";
    } catch {
      copy.textContent = "Press Ctrl+C"; // a page that is served without TLS has no clipboard
    }
  });
  return block("command", code, copy);
}

/**
 * Shows the first rows, and more on request.
 * @param {string[]} headings
 * @param {Content[][]} rows
 * @param {number} textColumns those after them hold numbers
 */
export function table(headings, rows, textColumns = 1, firstRows = 10) {
  /** @param {"th" | "td"} tag @param {Content[]} cells */
  const row = (tag, cells) =>
    element(
      "tr",
      {},
      ...cells.map((cell, i) => element(tag, { className: i < textColumns ? "" : "number" }, cell)),
    );
  const body = element("tbody", {});
  const more = element("button", { className: "link" });
  /** @param {number} count */
  const show = (count) => {
    for (const cells of rows.slice(body.rows.length, count)) body.append(row("td", cells));
    more.textContent = `Show more of the ${rows.length} rows`;
    more.hidden = count >= rows.length;
  };
  more.onclick = () => show(5 * body.rows.length);
  show(firstRows);
  return block("table", element("table", {}, element("thead", {}, row("th", headings)), body), remark(more));
}

/** @param {string[] | null | undefined} lines @param {Point} at in the window */
export function showTip(lines, at = { x: 0, y: 0 }) {
  const tip = fixture("#tip");
  tip.hidden = !lines;
  if (!lines) return;
  tip.replaceChildren(...lines.filter(Boolean).map((line) => block("", line)));
  const gap = 16;
  const above = at.y - gap - tip.offsetHeight;
  tip.style.left = `${Math.max(0, Math.min(at.x + gap, document.body.clientWidth - tip.offsetWidth))}px`;
  tip.style.top = `${above > 0 ? above : at.y + gap}px`;
}
