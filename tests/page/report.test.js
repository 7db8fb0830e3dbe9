import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { shell } from "./browser.js";
import { neighbours, writeProfile } from "./profiles.js";
import {
  assertShows,
  card,
  colourAt,
  label,
  open,
  plot,
  pointAt,
  rowsOf,
  save,
  settle,
  textsOf,
} from "./support.js";

// A 4×4×4 grid whose heavy axis crosses the nodes, and a phase in which all write to rank 0.
const bytesBetween = (from, to) => (Math.abs(from - to) >= 16 ? 8e9 : 1e8) + 1e6 * from;
writeProfile("grid.profile", {
  ranks: 64,
  phases: {
    solve: (rank) => neighbours(rank, [4, 4, 4]).map(({ peer }) => [peer, bytesBetween(rank, peer), 100]),
    output: (rank) => (rank > 0 ? [[0, 3000, 2]] : []),
  },
});
shell(
  `printf 'SwitchName=left Nodes=n[0-3]\\nSwitchName=right Nodes=n[4-7]\\nSwitchName=top Switches=left,right\\n' >topology.conf`,
);
const machine = "--hosts 'n[0-7]' --node 'package:2 core:4 pu:1' --network topology.conf";
const figures = JSON.parse(shell(`rankfit report grid.profile ${machine} --effort fast --json -o grid.html`));
const { mapping } = figures;
const cell = (figure, from, to) => pointAt(figure.locator(".pane"), (to + 0.5) / 64, (from + 0.5) / 64);

test("the answer is on the first screen, with the figures of --json", async () => {
  const page = await open("grid.html", { permissions: ["clipboard-read", "clipboard-write"] });
  assert.deepEqual(await page.locator("section").evaluateAll((all) => all.map((one) => one.id)), [
    "answer",
    "traffic",
    "placement",
    "time",
    "code",
    "threads",
    "timeline",
    "hang",
  ]);
  assert.ok(mapping.use_it);
  // The profile has no events, so nothing settles the run time.
  assert.equal(mapping.prediction.change, null);
  assert.equal(await page.locator(".verdict").innerText(), "Use the new placement");
  assert.equal(await page.locator("#answer h2").innerText(), figures.diagnosis.sentence);
  const [range] = await card(page, "Predicted");
  assertShows(range, mapping.prediction.best);
  assertShows(range.split(" to ")[1], mapping.prediction.worst);
  assertShows((await card(page, "Ceiling"))[0], mapping.prediction.ceiling);
  assertShows((await card(page, "Off-node"))[1].split("→")[1], mapping.off_node_bytes.mapped);
  assertShows(
    (await card(page, "Busiest link"))[1].split("→")[1],
    mapping.prediction.bottlenecks.at(-1).mapped,
  );
  assertShows(await page.locator(".gain").first().innerText(), figures.advice[0].seconds);
  const advice = await page.locator(".advice summary").first().boundingBox();
  assert.ok(advice.y + advice.height < 800);
  await page.getByRole("button", { name: "Copy the command" }).first().click();
  await page.getByText("Copied").waitFor();
  assert.equal(await page.evaluate(() => navigator.clipboard.readText()), mapping.command);
});

test("a most likely change is in the headline, with its range beside it", async () => {
  const command = `rankfit report grid.profile ${machine} --bandwidth nic=32GB/s,uplink=1TB/s --effort fast --json`;
  const { prediction } = JSON.parse(shell(`${command} -o settled.html`)).mapping;
  const page = await open("settled.html");
  assertShows(await page.locator(".verdict").innerText(), -prediction.change);
  const [change, range] = await card(page, "Predicted");
  assertShows(change, prediction.change);
  assertShows(range, prediction.best);
});

test("the launch line is one that 'run' maps", () => {
  shell("ln -s /bin/true app");
  assert.match(shell(`${mapping.command.replace(" run ", " run --dry-run ")} 2>&1`), /mapped 64 ranks/);
});

test("the matrix tells each pair, by bytes or messages and for each phase", async () => {
  const page = await open("grid.html");
  const summary = page.locator("#traffic p").first();
  assert.equal(await summary.locator("strong").innerText(), "3-D periodic grid, 4×4×4");
  assertShows((await summary.innerText()).split(". ")[1], figures.traffic.bytes);
  assertShows((await summary.innerText()).split(" in ")[1], figures.traffic.messages);
  const matrix = plot(page, "Rank order, the default placement");
  assert.deepEqual(await cell(matrix, 21, 37), ["rank 21 → rank 37", "8.02 GB", "n2 → n4"]);
  assert.deepEqual(await cell(matrix, 37, 21), ["rank 37 → rank 21", "8.04 GB", "n4 → n2"]);
  assert.equal((await cell(matrix, 21, 40))[1], "0 B");
  const colours = [37, 22, 40].map((to) => colourAt(matrix.locator(".pane"), (to + 0.5) / 64, 21.5 / 64));
  assert.equal(new Set(await Promise.all(colours)).size, 3);
  for (const entry of ["node", "switch"]) assert.ok((await textsOf(matrix)).includes(entry));

  await page.getByLabel("Colour by").selectOption("messages");
  assert.equal((await cell(matrix, 21, 37))[1], "100 messages");
  await page.getByLabel("Phase").selectOption("output");
  assert.equal((await cell(matrix, 21, 37))[1], "0 messages");
  assert.equal((await cell(matrix, 21, 0))[1], "2 messages");
  assert.match(await summary.innerText(), /a star around rank 0/);
  const sizes = plot(page, "Message sizes").locator("canvas");
  assert.deepEqual(await pointAt(sizes), ["1 KiB to under 2 KiB", "126 messages"]);
});

test("in the mapped order, the blocks of the nodes hold the bytes that stay there", async () => {
  const page = await open("grid.html");
  const stage = plot(page, "Mapped placement").locator(".pane");
  const tips = await stage.evaluate((pane) => {
    const { x, y, width } = pane.getBoundingClientRect();
    return Array.from({ length: 64 * 8 }, (_, i) => {
      const [row, column] = [i >> 3, ((i >> 6) << 3) + (i % 8)].map((at) => ((at + 0.5) * width) / 64);
      pane.dispatchEvent(
        new PointerEvent("pointermove", { bubbles: true, clientX: x + column, clientY: y + row }),
      );
      return [...document.querySelector("#tip").children].map((line) => line.textContent);
    });
  });
  let onNode = 0;
  for (const [pair, bytes, hosts] of tips) {
    const [from, to] = pair.match(/\d+/g).map(Number);
    assert.match(hosts, /^(n\d) → \1$/);
    if (neighbours(from, [4, 4, 4]).some(({ peer }) => peer === to)) onNode += bytesBetween(from, to);
    if (to === 0 && from > 0) onNode += 3000;
    else if (bytes !== "0 B") assertShows(bytes, bytesBetween(from, to));
  }
  assert.equal(onNode, figures.traffic.bytes - mapping.off_node_bytes.mapped);
});

test("a plot zooms by button, wheel and drag, and the bare wheel scrolls the page", async () => {
  const page = await open("grid.html");
  const matrix = plot(page, "Rank order, the default placement");
  const corner = async () => (await pointAt(matrix.locator(".pane"), 0.003, 0.003))[0];
  await matrix.getByRole("button", { name: "Zoom in" }).click();
  assert.equal(await corner(), "rank 16 → rank 16");
  await page.setViewportSize({ width: 1000, height: 800 });
  assert.equal(await corner(), "rank 16 → rank 16");
  await page.mouse.down();
  await pointAt(matrix.locator(".pane"), 0.003 + 0.25, 0.003);
  await page.mouse.up();
  assert.equal(await corner(), "rank 16 → rank 8");
  await matrix.getByRole("button", { name: "Show all" }).click();
  assert.equal(await corner(), "rank 0 → rank 0");

  await pointAt(matrix.locator(".pane"));
  const before = await page.evaluate(() => scrollY);
  await page.mouse.wheel(0, -40);
  await page.waitForFunction((before) => scrollY === before - 40, before);
  assert.equal(await corner(), "rank 0 → rank 0");
  await pointAt(matrix.locator(".pane"));
  await page.keyboard.down("Control");
  await page.mouse.wheel(0, -300);
  assert.notEqual(await corner(), "rank 0 → rank 0");
});

test("pointing at a rank lights its partners in both placements", async () => {
  const page = await open("grid.html");
  const drawings = [plot(page, "Default"), plot(page, "Mapped")];
  const tip = await pointAt(label(drawings[0], "21"));
  assert.deepEqual(tip.slice(0, 3), ["rank 21", "n2, socket 1, core 5", "7 partners, 3 on this node"]);
  const partners = [0, ...neighbours(21, [4, 4, 4]).map(({ peer }) => peer)];
  for (const drawing of drawings) {
    const colour = (rank) => colourAt(label(drawing, String(rank)).first(), 0.5, -0.15);
    const dull = await colour(63);
    for (let rank = 1; rank < 64; rank++)
      assert.equal((await colour(rank)) !== dull, rank === 21 || partners.includes(rank), `rank ${rank}`);
  }
  await pointAt(page.locator("#placement h2"));
  assert.ok((await textsOf(drawings[1])).includes("cores: bytes sent off-node"));
  await page.getByLabel("Partners of rank").fill("5");
  assert.ok((await textsOf(drawings[1])).includes("cores: bytes with rank 5"));
});

test("levels, links, times, functions and counters are those of --json", async () => {
  const page = await open("grid.html");
  for (const level of mapping.levels) {
    const [, before, after] = await pointAt(label(plot(page, "Traffic at each level"), level.name));
    assertShows(before, level.default);
    assertShows(after, level.mapped);
  }
  const [busiest] = mapping.prediction.bottlenecks;
  const [, before, after] = await pointAt(label(plot(page, "Busiest links"), busiest.link));
  assertShows(before, busiest.default);
  assertShows(after, busiest.mapped);

  assertShows(await page.locator("#time p").first().innerText(), figures.time.compute);
  const first = await pointAt(plot(page, "Time of each rank").locator(".pane"), 0.005);
  assert.deepEqual(first, [
    "rank 0",
    "computing: 6.00 s",
    "communication: 4.00 s",
    "waiting for other ranks: 0 s",
  ]);
  const functions = await rowsOf(page, "MPI function");
  figures.mpi_functions.forEach(({ name, calls, seconds }, i) => {
    assert.equal(functions[i][0], name);
    assertShows(functions[i][1], calls);
    assertShows(functions[i][2], seconds / 64);
  });
  const counters = await rowsOf(page, "Counter");
  for (const { name, mean } of figures.counters)
    assertShows(counters.find((row) => row[0] === name)[1], mean);
  await page.getByLabel("Counter", { exact: true }).selectOption("CPU time, user");
  assert.equal((await pointAt(plot(page, "Counter of each rank").locator("canvas")))[1], "9.00 s");
  for (const flag of [
    "--collect samples",
    "--collect openmp",
    "--collect locks",
    "--collect trace",
    "--hang-timeout",
  ])
    assert.ok(await page.locator("code", { hasText: flag }).isVisible(), flag);
});

test("every plot is saved, on white, from a dark page too", async () => {
  const page = await open("grid.html", { colorScheme: "dark" });
  const paper = () => page.locator("#answer").evaluate((one) => getComputedStyle(one).backgroundColor);
  assert.equal(await paper(), "rgb(24, 28, 37)");
  for (const figure of await page.locator("figure").all()) {
    const svg = readFileSync(await save(figure, "SVG"), "utf8");
    const texts = await page.evaluate((svg) => {
      const parsed = new DOMParser().parseFromString(svg, "image/svg+xml");
      return [...parsed.querySelectorAll("text, parsererror")].map((text) => text.textContent);
    }, svg);
    const title = await figure.locator("h3").innerText();
    assert.deepEqual(texts, [...(await textsOf(figure)), `${title} · app`]);
    assert.match(svg, /<rect [^>]*fill="#ffffff"\/><path/);
    await page.waitForTimeout(120); // Chromium drops more than ten downloads a second
  }
  const matrix = plot(page, "Mapped placement");
  const byBytes = await save(matrix, "SVG");
  await page.getByLabel("Colour by").selectOption("messages");
  assert.match(byBytes, /^app-mapped-placement-/);
  assert.notEqual(await save(matrix, "SVG"), byBytes);
  const png = readFileSync(await save(matrix, "PNG"));
  assert.equal(png.readUInt32BE(16), 4 * (await matrix.locator("canvas").boundingBox()).width);
  await page.getByRole("button", { name: "Light or dark" }).click();
  assert.equal(await paper(), "rgb(255, 255, 255)");
});

test("a narrow window needs no scrolling sideways, and a reader without scripts gets the text", async () => {
  const page = await open("grid.html", { viewport: { width: 360, height: 700 } });
  await settle(page);
  assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth));
  const plain = await open("grid.html", { javaScriptEnabled: false });
  assert.match(await plain.locator("pre").innerText(), /launch with +rankfit run/);
});

test("a typed rank is answered in words", async () => {
  const page = await open("grid.html");
  await page.getByLabel("Partners of rank").fill("21");
  const mapped = (await pointAt(label(plot(page, "Mapped"), "21").first()))[1].split(", ");
  assert.equal(
    await page
      .locator("#placement [role=status] p")
      .first()
      .innerText()
      .then((text) => text.split(" It has")[0]),
    `Rank 21 is on n2, core 5, by default, and on ${mapped[0]}, ${mapped[2]}, when mapped.`,
  );
  const [[partner, node, , bytes]] = await rowsOf(page, "Partner");
  assert.deepEqual([partner, node], ["rank 37", "n4"]);
  assertShows(bytes, bytesBetween(21, 37) + bytesBetween(37, 21));
  await page.getByLabel("Partners of rank").fill("64");
  assert.equal(await page.locator("#placement [role=status]").innerText(), "The ranks are 0 to 63.");
});

test("a typed rank of a large job is brought into view", async () => {
  writeProfile("large.profile", {
    ranks: 4096,
    perHost: 64,
    phases: { main: (rank) => [[rank ^ 64, 1e9, 100]] },
  });
  shell(
    "rankfit report large.profile --hosts 'n[0-63]' --node 'package:2 core:32 pu:1' --effort fast -o large.html",
  );
  const page = await open("large.html");
  assert.ok(!(await textsOf(plot(page, "Default"))).includes("3000"));
  await page.getByLabel("Partners of rank").fill("3000");
  for (const title of ["Default", "Mapped"])
    assert.ok((await textsOf(plot(page, title))).includes("3000"), title);
});

test("the keyboard reaches the figures of every plot", async () => {
  const page = await open("grid.html");
  const press = async (key) => {
    await page.keyboard.press(key);
    await settle(page);
    return page.locator("#tip:visible div").allTextContents();
  };
  for (const stage of await page.locator(".stage").all()) {
    await stage.focus();
    assert.notDeepEqual(await press("ArrowRight"), [], await stage.getAttribute("aria-label"));
    assert.deepEqual(await press("Escape"), []);
  }
  await plot(page, "Rank order, the default placement").locator(".stage").focus();
  const pairs = [];
  for (const key of ["Right", "Right", "Down", "Down", "Left"]) pairs.push((await press(`Arrow${key}`))[0]);
  assert.deepEqual(
    pairs.map((pair) => pair.match(/\d+/g).join()),
    ["0,0", "0,1", "1,1", "2,1", "2,0"],
  );
});

test("a tooltip follows a zoom under a pointer that rests", async () => {
  const page = await open("grid.html");
  const matrix = plot(page, "Rank order, the default placement");
  assert.equal((await cell(matrix, 0, 0))[0], "rank 0 → rank 0");
  await matrix.getByRole("button", { name: "Zoom in" }).evaluate((button) => button.click());
  await settle(page);
  assert.equal(await page.locator("#tip div").first().innerText(), "rank 16 → rank 16");
});

test("a link to a section survives a reload", async () => {
  const page = await open("grid.html");
  page.removeAllListeners("request");
  await page.getByRole("link", { name: "Placement" }).click();
  await page.reload();
  await page.waitForSelector("body[data-state=drawn]");
  await settle(page);
  const { y } = await page.locator("#placement").boundingBox();
  assert.ok(y >= 0 && y < 100, `${y}`);
});

test("the busiest links are named once each, and whole in a narrow window", async () => {
  const page = await open("grid.html", { viewport: { width: 360, height: 700 } });
  const names = (await textsOf(plot(page, "Busiest links"))).filter(
    (text) => / of /.test(text) && !/bytes/.test(text),
  );
  assert.deepEqual(names, [...new Set(names)]);
  for (const { link } of mapping.prediction.bottlenecks) {
    assert.ok(names.includes(link), link);
    assert.ok((await card(page, "Busiest link"))[1].includes(link), link);
  }
});
