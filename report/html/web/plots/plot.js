import { saveSheet } from "rankfit/plots/saving.js";
import { Sheet } from "rankfit/plots/sheet.js";
import { block, button, element, remark, showTip } from "rankfit/support/dom.js";
import { currentTheme, themes } from "rankfit/support/theme.js";

/** @type {Plot[]} */
const allPlots = [];

export function drawPlots() {
  for (const plot of allPlots) plot.redraw();
}

/** @type {Record<string, Point | undefined>} */
const ways = {
  ArrowLeft: { x: -1, y: 0 },
  ArrowRight: { x: 1, y: 0 },
  ArrowUp: { x: 0, y: -1 },
  ArrowDown: { x: 0, y: 1 },
};

/** A figure that follows the window's width and the theme, tells what is under the pointer or the
 * keyboard's cursor, zooms, and is saved. */
export class Plot {
  /** Called when the pointer leaves. */
  onLeave = () => {};
  #canvas = element("canvas", {});
  #pane = block("pane");
  #stage = element("div", { className: "stage", role: "img", tabIndex: 0 });
  #cursorMark = element("div", { className: "cursor", hidden: true });
  /** In the window, while it is over the plot. @type {Point | null} */
  #pointer = null;
  /** On the sheet. @type {Point | null} */
  #cursor = null;
  #note = remark();
  /** @type {d3.ZoomBehavior<HTMLDivElement, unknown>} */
  #zoom = d3.zoom();
  #view = { x: 0, y: 0, width: 1, height: 1 };
  /** @type {Sheet | undefined} */
  #sheet;
  #isDue = false;

  /**
   * @param {string} title
   * @param {(sheet: Sheet) => string | void} draw it may return a note to go under the plot
   * @param {number} mostZoom
   */
  constructor(title, draw, mostZoom = 1) {
    this.title = title;
    this.draw = draw;
    this.mostZoom = Math.max(1, mostZoom);
    this.#stage.ariaLabel = `${title}. The arrow keys go through its figures.`;
    const caption = element(
      "figcaption",
      {},
      element("h3", {}, title),
      ...(mostZoom > 1 ? this.#zoomButtons(mostZoom) : []),
      button("SVG", "Save as SVG", () => this.#save("svg")),
      button("PNG", "Save as PNG", () => this.#save("png")),
    );
    this.figure = element("figure", {}, caption, this.#stage, this.#note);
    this.#stage.append(this.#canvas, block(""), mostZoom > 1 ? this.#pane : "", this.#cursorMark);
    this.#stage.onpointermove = (event) => this.#point({ x: event.clientX, y: event.clientY }, null);
    this.#stage.onclick = (event) => this.#spotAt({ x: event.clientX, y: event.clientY })?.click?.();
    this.#stage.onpointerleave = () => this.#cursor ?? this.#point(null, null);
    this.#stage.onblur = () => this.#pointer ?? this.#point(null, null);
    this.#stage.onkeydown = (event) => {
      if (!event.ctrlKey && !event.metaKey && !event.altKey && this.#press(event.key)) event.preventDefault();
    };
    new ResizeObserver(() => this.#stage.clientWidth !== this.#sheet?.width && this.refresh()).observe(
      this.#stage,
    );
    allPlots.push(this);
  }

  /** Redraws at the next frame. */
  refresh() {
    if (this.#isDue) return;
    this.#isDue = true;
    requestAnimationFrame(() => this.#isDue && this.redraw());
  }

  redraw() {
    this.#isDue = false;
    if (this.#stage.clientWidth === 0) return;
    const sheet = new Sheet(this.#stage.clientWidth, currentTheme(), this.#view);
    const before = this.#sheet?.area;
    this.#sheet = sheet;
    this.#note.textContent = this.draw(sheet) || "";
    sheet.paint(this.#canvas);
    this.#stage.children[1].replaceWith(sheet.overlay());
    this.#stage.style.height = `${sheet.height}px`;
    if (sheet.area && this.#pane.isConnected && JSON.stringify(sheet.area) !== JSON.stringify(before))
      this.#placePane(sheet.area);
    if (this.#pointer || this.#cursor) this.#showTip();
  }

  /** Shows this share of the plot's width and height around a point, as far as it zooms.
   * @param {Point} middle in a unit square @param {number} share */
  showAround(middle, share) {
    const size = Math.min(1, Math.max(share, 1 / this.mostZoom));
    const start = (/** @type {number} */ at) => Math.max(0, Math.min(1 - size, at - size / 2));
    this.#view = { x: start(middle.x), y: start(middle.y), width: size, height: size };
    if (this.#sheet?.area && this.#pane.isConnected) this.#placePane(this.#sheet.area);
    this.refresh();
  }

  /** In pixels, of the part that zooms. */
  get width() {
    return this.#sheet?.area?.width ?? 0;
  }

  /** @param {Point | null} pointer @param {Point | null} cursor */
  #point(pointer, cursor) {
    [this.#pointer, this.#cursor] = [pointer, cursor];
    this.#cursorMark.hidden = !cursor;
    if (cursor) Object.assign(this.#cursorMark.style, { left: `${cursor.x}px`, top: `${cursor.y}px` });
    if (pointer || cursor) return this.#showTip();
    showTip(null);
    this.onLeave();
  }

  #showTip() {
    const { left, top } = this.#stage.getBoundingClientRect();
    const at = this.#cursor ? { x: left + this.#cursor.x, y: top + this.#cursor.y } : this.#pointer;
    if (at) showTip(this.#spotAt(at)?.lines, at);
  }

  /** Returns whether the key has a meaning. @param {string} key */
  #press(key) {
    const way = ways[key];
    const pane = d3.select(this.#pane);
    const cursor = this.#cursor;
    if (way) {
      const next = this.#sheet?.nextSpot(cursor, way);
      const { width, height } = this.#view;
      if (!next && width < 1) this.#zoom.translateBy(pane, -80 * way.x * width, -80 * way.y * height);
      this.#point(null, next ?? cursor ?? this.#sheet?.nextSpot(null, way) ?? null);
      if (next) this.#cursorMark.scrollIntoView({ block: "nearest" });
    } else if (key === "Enter" && cursor) {
      this.#sheet?.spotAt(cursor.x, cursor.y)?.click?.();
    } else if ((key === "+" || key === "-") && this.mostZoom > 1) {
      this.#zoom.scaleBy(pane, key === "+" ? 2 : 0.5);
    } else if (key === "Escape") {
      this.#point(null, null);
    } else {
      return false;
    }
    return true;
  }

  /** @param {Point} at in the window */
  #spotAt(at) {
    const { left, top } = this.#stage.getBoundingClientRect();
    const spot = this.#sheet?.spotAt(at.x - left, at.y - top);
    this.#stage.style.cursor = spot?.click ? "pointer" : "";
    return spot;
  }

  /** @param {Area} area */
  #placePane({ x, y, width, height }) {
    const view = this.#view;
    Object.assign(this.#pane.style, {
      left: `${x}px`,
      top: `${y}px`,
      width: `${width}px`,
      height: `${height}px`,
    });
    /** @type {[Interval, Interval]} */
    const extent = [
      [0, 0],
      [width, height],
    ];
    this.#zoom.extent(extent).translateExtent(extent);
    const same = d3.zoomIdentity.scale(1 / view.width).translate(-view.x * width, -view.y * height);
    d3.select(this.#pane).call(this.#zoom.transform, same);
  }

  /** @param {number} mostZoom */
  #zoomButtons(mostZoom) {
    const pane = d3.select(this.#pane);
    this.#zoom.scaleExtent([1, mostZoom]).filter(() => true);
    this.#zoom.on("zoom", () => {
      const { k, x, y } = d3.zoomTransform(this.#pane);
      const { width, height } = this.#sheet?.area ?? this.#view;
      this.#view = { x: -x / k / width, y: -y / k / height, width: 1 / k, height: 1 / k };
      this.refresh();
    });
    pane.call(this.#zoom).style("touch-action", "auto");
    // The page must stay easy to scroll: the wheel zooms only with Ctrl or after a click, and one finger only pans.
    /** @param {boolean} isForZoom @param {Event} event */
    const pass = (isForZoom, event) => isForZoom || event.stopPropagation();
    const stage = this.#stage;
    const early = { capture: true, passive: true };
    stage.addEventListener("wheel", (e) => pass(e.ctrlKey || document.activeElement === stage, e), early);
    stage.addEventListener("touchstart", (e) => pass(e.touches.length > 1 || this.#view.width < 1, e), early);
    stage.addEventListener("mousedown", (e) => pass(e.button === 0, e), early);
    return [
      button("+", "Zoom in", () => this.#zoom.scaleBy(pane, 2)),
      button("−", "Zoom out", () => this.#zoom.scaleBy(pane, 0.5)),
      button("All", "Show all", () => pane.call(this.#zoom.transform, d3.zoomIdentity)),
    ];
  }

  /** What is shown, on white. @param {"svg" | "png"} ending */
  async #save(ending) {
    const sheet = new Sheet(this.#stage.clientWidth, themes.light, this.#view);
    this.draw(sheet);
    await saveSheet(sheet, this.title, ending);
  }
}
