import { comparePage } from "rankfit/pages/compare.js";
import { diffPage } from "rankfit/pages/diff.js";
import { historyPage } from "rankfit/pages/history.js";
import { reportPage } from "rankfit/pages/report.js";
import { trialPage } from "rankfit/pages/trial.js";
import { tunePage } from "rankfit/pages/tune.js";
import { drawPlots } from "rankfit/plots/plot.js";
import { button, element, fixture } from "rankfit/support/dom.js";
import { capitalised } from "rankfit/support/format.js";

const pageMakers = {
  report: reportPage,
  compare: comparePage,
  trial: trialPage,
  tune: tunePage,
  diff: diffPage,
  history: historyPage,
};

function readDetails() {
  const packed = atob(fixture("#details").textContent ?? "");
  const bytes = new Uint8Array(packed.length);
  for (let i = 0; i < packed.length; i++) bytes[i] = packed.charCodeAt(i);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"))).json();
}

/** @param {boolean} isDark */
function useTheme(isDark) {
  document.documentElement.dataset.theme = isDark ? "dark" : "light";
  drawPlots();
}

async function showPage() {
  const plain = fixture("#plain");
  const darkness = matchMedia("(prefers-color-scheme: dark)");
  plain.hidden = true;
  useTheme(darkness.matches);
  try {
    const make = pageMakers[/** @type {keyof typeof pageMakers} */ (document.body.dataset.kind)];
    const parts = make(JSON.parse(fixture("#figures").textContent ?? ""), await readDetails());
    fixture("main").append(...parts.filter((part) => typeof part !== "boolean"));
    drawPlots();
  } catch (error) {
    plain.hidden = false;
    throw error;
  }
  const links = [...document.querySelectorAll("section")].map(({ id }) =>
    element("a", { href: `#${id}` }, id === "io" ? "I/O" : capitalised(id.replace("-", " "))),
  );
  const toggle = button("◐", "Light or dark", () =>
    useTheme(document.documentElement.dataset.theme !== "dark"),
  );
  fixture("nav").append(...(links.length > 1 ? links : []), toggle);
  darkness.onchange = () => useTheme(darkness.matches);
  addEventListener("beforeprint", () => useTheme(false));
  // The browser has looked for it before it was there.
  document.getElementById(location.hash.slice(1) || "none")?.scrollIntoView();
  document.body.dataset.state = "drawn";
}

showPage();
