/** @import { Sheet } from "rankfit/plots/sheet.js" */
import { element, fixture } from "rankfit/support/dom.js";

/** @param {Blob} blob @param {string} download its name */
function offer(blob, download) {
  element("a", { href: URL.createObjectURL(blob), download }).click();
}

/** @param {Blob} svg @returns {Promise<Blob>} */
async function asPng(svg) {
  const scale = 4; // 300 dots to the inch, across a page
  const image = element("img", { src: URL.createObjectURL(svg) });
  await image.decode();
  const canvas = new OffscreenCanvas(scale * image.width, Math.min(scale * image.height, 16384));
  canvas.width = (canvas.height * image.width) / image.height;
  canvas.getContext("2d")?.drawImage(image, 0, 0, canvas.width, canvas.height);
  return canvas.convertToBlob();
}

/** Six letters that tell apart plots with one title. @param {string} text */
function digestOf(text) {
  let digest = 0;
  for (let i = 0; i < text.length; i++) digest = Math.imul(digest ^ text.charCodeAt(i), 0x01000193);
  return (digest >>> 0).toString(16).padStart(8, "0").slice(0, 6);
}

/** @param {Sheet} sheet @param {string} title @param {"svg" | "png"} ending */
export async function saveSheet(sheet, title, ending) {
  const subject = fixture("h1").textContent ?? "";
  const text = sheet.file(`${title} · ${subject}`);
  const svg = new Blob([text], { type: "image/svg+xml" });
  const name = `${subject.slice(0, 40)} ${title} ${digestOf(text)}`.toLowerCase().replace(/[^a-z0-9]+/g, "-");
  offer(ending === "svg" ? svg : await asPng(svg), `${name.replace(/^-/, "")}.${ending}`);
}
