import { Sheet } from "rankfit/plots/sheet.js";
import { block, button, element, fixture, remark, showTip } from "rankfit/support/dom.js";
import { currentTheme, themes } from "rankfit/support/theme.js";

/** @type {Plot[]} */
const allPlots = [];

export function drawPlots() {
  for (const plot of allPlots) plot.redraw();
}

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

/** A figure that follows the window's width and the theme, tells what is under the pointer, zooms, and is saved. */
export class Plot {
  /** Called when the pointer leaves. */
  onLeave = () => {};
  #canvas = element("canvas", {});
  #pane = block("pane");
  #stage = element("div", { className: "stage", role: "img" });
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
    this.#stage.ariaLabel = title;
    const caption = element(
      "figcaption",
      {},
      element("h3", {}, title),
      ...(mostZoom > 1 ? this.#zoomButtons(mostZoom) : []),
      button("SVG", "Save as SVG", () => this.#save("svg")),
      button("PNG", "Save as PNG", () => this.#save("png")),
    );
    this.figure = element("figure", {}, caption, this.#stage, this.#note);
    this.#stage.append(this.#canvas, block(""), mostZoom > 1 ? this.#pane : "");
    this.#stage.onpointermove = (event) => showTip(this.#spotAt(event)?.lines, event);
    this.#stage.onclick = (event) => this.#spotAt(event)?.click?.();
    this.#stage.onpointerleave = (event) => {
      showTip(null, event);
      this.onLeave();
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
  }

  /** @param {MouseEvent} event */
  #spotAt(event) {
    const { left, top } = this.#stage.getBoundingClientRect();
    const spot = this.#sheet?.spotAt(event.clientX - left, event.clientY - top);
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
    if (view.width === 1) return;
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
    stage.tabIndex = 0;
    stage.addEventListener("wheel", (e) => pass(e.ctrlKey || document.activeElement === stage, e), early);
    stage.addEventListener("touchstart", (e) => pass(e.touches.length > 1 || this.#view.width < 1, e), early);
    stage.addEventListener("mousedown", (e) => pass(e.button === 0, e), early);
    stage.onkeydown = (event) => {
      const way = { ArrowLeft: [1, 0], ArrowRight: [-1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] }[event.key];
      if (!way || this.#view.width === 1) return;
      event.preventDefault();
      this.#zoom.translateBy(pane, 80 * way[0] * this.#view.width, 80 * way[1] * this.#view.height);
    };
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
    const svg = new Blob([sheet.file()], { type: "image/svg+xml" });
    const name = `${fixture("h1").textContent?.slice(0, 40)} ${this.title}`
      .toLowerCase()
      .replace(/[^a-z0-9]+/g, "-");
    offer(ending === "svg" ? svg : await asPng(svg), `${name}.${ending}`);
  }
}
