/** @import { Theme } from "rankfit/support/theme.js" */
import { element } from "rankfit/support/dom.js";

/** @typedef {{ size?: number, fill?: string, anchor?: "start" | "middle" | "end", bold?: boolean,
 *   room?: number }} TextStyle */
/** @typedef {{ lines: string[], click?: () => void }} Spot */

const plotFont = "Helvetica, Arial, sans-serif";
const ruler = /** @type {CanvasRenderingContext2D} */ (element("canvas", {}).getContext("2d"));
ruler.font = `100px ${plotFont}`;

/** @param {string} text */
export const textWidth = (text, size = 12) => (ruler.measureText(text).width * size) / 100;

/** Names mostly differ at their ends, so the middle goes. @param {string} text @param {number} room @param {number} size */
function shortened(text, room, size) {
  if (textWidth(text, size) <= room) return text;
  const letters = [...text];
  for (let kept = Math.min(letters.length, Math.ceil((3 * room) / size)); kept > 1; kept--) {
    const tail = kept < 12 ? 0 : Math.floor(0.4 * kept);
    const shown = `${letters.slice(0, kept - tail).join("")}…${letters.slice(letters.length - tail).join("")}`;
    if (textWidth(shown, size) <= room) return shown;
  }
  return "";
}

/** @param {Area} area @param {number} x @param {number} y */
export const contains = (area, x, y) =>
  x >= area.x && x < area.x + area.width && y >= area.y && y < area.y + area.height;

/**
 * One drawing of a plot: boxes, which may be very many, under an SVG with the axes, lines and text.
 * On the screen the boxes go on a canvas, and in a saved file they are vectors too.
 */
export class Sheet {
  height = 0;
  /** Where boxes are cut off, and what zooms. @type {Area | null} */
  area = null;
  /** What is under the pointer. @type {(x: number, y: number) => Spot | undefined} */
  spotAt = (x, y) => this.#spots.findLast((spot) => contains(spot, x, y));
  /** @type {(Area & Spot)[]} */
  #spots = [];
  /** @type {{ fill: string, corners: number[] }[]} */
  #boxes = [];

  /** @param {number} width @param {Theme} theme @param {Area} view the part of a unit square that zooming shows */
  constructor(width, theme, view) {
    this.width = width;
    this.theme = theme;
    this.view = view;
    this.svg = d3.create("svg").attr("font-family", plotFont).attr("font-size", 12);
  }

  /** @param {number} x @param {number} y @param {number} width @param {number} height @param {string} fill */
  box(x, y, width, height, fill) {
    const { area } = this;
    const left = area ? Math.max(x, area.x) : x;
    const top = area ? Math.max(y, area.y) : y;
    const right = area ? Math.min(x + width, area.x + area.width) : x + width;
    const bottom = area ? Math.min(y + height, area.y + area.height) : y + height;
    if (!(right > left && bottom > top)) return;
    if (this.#boxes.at(-1)?.fill !== fill) this.#boxes.push({ fill, corners: [] });
    this.#boxes[this.#boxes.length - 1].corners.push(left, top, right, bottom);
  }

  /** @param {Area} area @param {string} colour */
  outline({ x, y, width, height }, colour, thickness = 1) {
    this.box(x, y, width, thickness, colour);
    this.box(x, y + height - thickness, width, thickness, colour);
    this.box(x, y, thickness, height, colour);
    this.box(x + width - thickness, y, thickness, height, colour);
  }

  /** @param {number} x1 @param {number} y1 @param {number} x2 @param {number} y2 @param {string} colour */
  line(x1, y1, x2, y2, colour, thickness = 1) {
    const line = this.svg.append("path").attr("d", `M${x1} ${y1}L${x2} ${y2}`);
    return line.attr("stroke", colour).attr("stroke-width", thickness);
  }

  /** @param {number} x @param {number} y @param {string} fill */
  mark(x, y, fill, size = 60, shape = d3.symbolCircle) {
    const mark = this.svg.append("path").attr("d", d3.symbol().type(shape).size(size)(null) ?? "");
    return mark.attr("transform", `translate(${x},${y})`).attr("fill", fill);
  }

  /** Centred on `y`, and cut to its room. @param {number} x @param {number} y @param {string} text
   * @param {TextStyle} style */
  text(
    x,
    y,
    text,
    { size = 12, fill = this.theme.ink, anchor = "start", bold = false, room = Infinity } = {},
  ) {
    // A saved file is XML, which has no control characters.
    const shown = shortened(text, bold ? room / 1.1 : room, size).replace(/[\p{Cc}\ufffe\uffff]/gu, "\ufffd");
    const made = this.svg.append("text").text(shown);
    made.attr("x", x).attr("y", y + 0.35 * size);
    made.attr("font-size", size).attr("fill", fill).attr("text-anchor", anchor);
    return made.attr("font-weight", bold ? "bold" : "normal");
  }

  /** @param {Area} area @param {string[]} lines @param {() => void} [click] */
  spot(area, lines, click) {
    this.#spots.push({ ...area, lines, click });
  }

  /**
   * Where the next figure lies, for the keyboard; the first one without `from`.
   * @param {Point | null} from @param {Point} way one pixel in some direction @returns {Point | undefined}
   */
  nextSpot(from, way) {
    if (this.#spots.length > 0) {
      const middles = this.#spots.map(({ x, y, width, height }) => ({ x: x + width / 2, y: y + height / 2 }));
      return middles[
        from ? middles.findIndex(({ x, y }) => x === from.x && y === from.y) + way.x + way.y : 0
      ];
    }
    const { area } = this;
    if (!area) return undefined;
    const textAt = (/** @type {Point} */ { x, y }) => this.spotAt(x, y)?.lines.join();
    const step = from ? way : { x: 1, y: area.height / area.width };
    let at = from ?? { x: area.x - 0.5, y: area.y };
    const here = from ? textAt(from) : undefined;
    do {
      at = { x: at.x + step.x, y: at.y + step.y };
      if (!contains(area, at.x, at.y)) return undefined;
    } while ([undefined, here].includes(textAt(at)));
    return at;
  }

  /** Edges are rounded to pixels, so that neighbours have no seam. @param {HTMLCanvasElement} canvas */
  paint(canvas) {
    const scale = devicePixelRatio;
    Object.assign(canvas, { width: Math.round(scale * this.width), height: Math.round(scale * this.height) });
    Object.assign(canvas.style, { width: `${this.width}px`, height: `${this.height}px` });
    const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
    for (const { fill, corners } of this.#boxes) {
      pen.fillStyle = fill;
      for (let i = 0; i < corners.length; i += 4) {
        const x = Math.round(scale * corners[i]);
        const y = Math.round(scale * corners[i + 1]);
        const width = Math.round(scale * corners[i + 2]) - x;
        pen.fillRect(x, y, width || 1, Math.round(scale * corners[i + 3]) - y || 1);
      }
    }
  }

  /** Without the boxes. */
  overlay() {
    return /** @type {SVGSVGElement} */ (
      this.svg.attr("width", this.width).attr("height", this.height).node()
    );
  }

  /** The text of an SVG file. @param {string} title */
  file(title) {
    const above = 30;
    this.text(0, -above / 2, title, { size: 14, bold: true, room: this.width });
    const height = this.height + above;
    this.svg.attr("viewBox", `0 ${-above} ${this.width} ${height}`);
    const under = this.svg.insert("g", ":first-child").attr("shape-rendering", "crispEdges");
    under
      .append("rect")
      .attr("y", -above)
      .attr("width", this.width)
      .attr("height", height)
      .attr("fill", this.theme.paper);
    for (const { fill, corners } of this.#boxes) {
      const rounded = corners.map((value) => Math.round(100 * value) / 100);
      const boxes = d3.range(0, corners.length, 4).map((i) => rounded.slice(i, i + 4));
      const path = boxes.map(([left, top, right, bottom]) => `M${left} ${top}H${right}V${bottom}H${left}z`);
      under.append("path").attr("fill", fill).attr("d", path.join(""));
    }
    this.height = height;
    return new XMLSerializer().serializeToString(this.overlay());
  }
}
