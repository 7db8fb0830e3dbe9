const wholeNumber = d3.format(",.0f");

/** "1.5k" and "B" make "1.5 kB". @param {string} prefixed @param {string} unit */
export const withUnit = (prefixed, unit) => prefixed.replace(/[a-zµ]?$/i, (prefix) => ` ${prefix}${unit}`);

/** @param {string} text */
export const withMinus = (text) => text.replace(/^-/, "−");

/** With three digits, or all of a count. @param {number} value @param {Unit} unit @returns {string} */
export function amount(value, unit) {
  if (value < 0) return `−${amount(-value, unit)}`;
  if (unit === "%") return d3.format(".1%")(value);
  if (unit === "×") return `${value.toFixed(2)}×`;
  if (unit === "") return wholeNumber(value);
  const isPlain = value === 0 || (unit === "s" ? value >= 100 : value < 1000);
  return isPlain ? `${wholeNumber(value)} ${unit}` : withUnit(d3.format(".3s")(value), unit);
}

/** @param {number} value @param {Unit} unit */
export const signed = (value, unit) => (value > 0 ? "+" : "") + amount(value, unit);

/** A prediction deserves no decimals. @param {number} share */
export const roughChange = (share) => (Math.abs(share) < 0.005 ? "0%" : withMinus(d3.format("+.0%")(share)));

/** @param {number} count @param {string} noun */
export const counted = (count, noun) => `${wholeNumber(count)} ${noun}${count === 1 ? "" : "s"}`;

/** @param {string} noun @param {number} first @param {number} last */
export const span = (noun, first, last) =>
  first === last ? `${noun} ${first}` : `${noun}s ${first}–${last}`;

/** @param {string} text */
export const capitalised = (text) => text.charAt(0).toUpperCase() + text.slice(1);

/** @param {string} text */
export const sentence = (text) => `${capitalised(text)}.`;

/** "solve.c:42" of "src/solve.c:42". @param {string} location */
export const withoutFolders = (location) => location.slice(location.lastIndexOf("/") + 1);

/** @param {number} power of two */
export function binarySize(power) {
  const step = power < 1 ? 0 : Math.floor(Math.log2(power) / 10);
  return `${power / 1024 ** step} ${["B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"][step]}`;
}
