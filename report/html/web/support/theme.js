import { element } from "rankfit/support/dom.js";

/** @typedef {"paper" | "ink" | "soft" | "rule" | "tint" | "usual" | "blue" | "sky" | "orange" | "red" | "green"
 *   | "purple" | "yellow"} ColourName */
/** @typedef {(share: number) => string} Ramp */
/** @typedef {Record<ColourName, string> & { heat: Ramp, load: Ramp }} Theme */

/** Few steps, so that neighbours of one colour are painted together. @param {Ramp} ramp @returns {Ramp} */
function stepped(ramp, from = 0, to = 1) {
  const colours = d3.quantize((share) => ramp(from + share * (to - from)), 64);
  return (share) => colours[Math.round(63 * Math.max(0, Math.min(1, share || 0)))];
}

/** @param {"light" | "dark"} name @returns {Theme} */
function readTheme(name) {
  const probe = document.body.appendChild(element("span", {}));
  probe.dataset.theme = name;
  const style = getComputedStyle(probe);
  const names = "paper ink soft rule tint usual blue sky orange red green purple yellow".split(" ");
  const colours = Object.fromEntries(names.map((key) => [key, style.getPropertyValue(`--${key}`).trim()]));
  probe.remove();
  // Each ramp leads steadily away from the paper's lightness, so it needs no sense of hue.
  return {
    .../** @type {Record<ColourName, string>} */ (colours),
    heat: name === "light" ? stepped(d3.interpolateYlGnBu, 0.22) : stepped(d3.interpolateViridis, 0.1),
    load:
      name === "light" ? stepped(d3.interpolateOrRd, 0.25, 0.95) : stepped(d3.interpolateInferno, 0.3, 0.9),
  };
}

export const themes = { light: readTheme("light"), dark: readTheme("dark") };

export const currentTheme = () =>
  document.documentElement.dataset.theme === "dark" ? themes.dark : themes.light;

/** For text on that colour. @param {string} fill */
export const inkOn = (fill) => (d3.lab(fill).l > 56 ? themes.light.ink : themes.light.paper);
