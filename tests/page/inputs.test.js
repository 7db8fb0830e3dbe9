import assert from "node:assert/strict";
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { test } from "node:test";
import { shell } from "./browser.js";
import { neighbours, writeProfile } from "./profiles.js";
import {
  assertShows,
  card,
  label,
  open,
  pageAndFigures,
  plot,
  pointAt,
  rowsOf,
  save,
  source,
  textsOf,
} from "./support.js";

const collected = source("tests/formats/v1.collected.profile");
const halo = (rank) => neighbours(rank, [3, 3, 3]).map(({ peer }) => [peer, 1e6, 10]);
const matrixOf = (ranks, entries) =>
  `%%MatrixMarket matrix coordinate integer general\n${ranks} ${ranks} ${entries.length}\n${entries.join("\n")}\n`;

test("a real profile with every collector shows each", async () => {
  const [page, figures] = await pageAndFigures(`report '${collected}' --min-share 0`);
  assert.match(
    await page.locator("#answer h2").innerText(),
    /^The job hangs: ranks 0-1 wait in MPI_Recv .* at sample\.c:13\.$/,
  );
  assert.equal(await page.locator("section").nth(1).getAttribute("id"), "hang");
  assert.equal((await rowsOf(page, "Who")).length, figures.stacks.classes.length);
  assert.ok((await textsOf(plot(page, "Merged stacks"))).some((text) => text.startsWith("MPI_Recv")));

  const flames = plot(page, "Flame graph");
  const main = figures.samples.flat.find((row) => row.name === "main");
  const tip = await pointAt(label(flames, "main"));
  assertShows(tip[1].split("(")[1], main.share);
  await page.mouse.down();
  await page.mouse.up();
  const [callee] = await rowsOf(page, "Calls");
  assertShows(callee[1].split("(")[1], figures.samples.flat.find((row) => row.name === callee[0]).share);
  assert.match((await rowsOf(page, "Source line"))[0][0], /sample\.c:\d+/);
  await page.getByRole("button", { name: callee[0], exact: true }).first().click();
  assert.equal((await rowsOf(page, "Called by"))[0][0], "main");

  const regions = await rowsOf(page, "Region");
  assert.equal(regions.length, figures.regions.length);
  assertShows(regions[0][4], figures.regions[0].seconds);
  assertShows((await rowsOf(page, "Lock"))[0][4], figures.locks[0].acquisitions);

  const timeline = plot(page, "Timeline");
  for (const entry of ["MPI_Barrier", "outside MPI"])
    assert.ok((await textsOf(timeline)).includes(entry), entry);
  await page.getByLabel("Show", { exact: true }).selectOption("sampled functions");
  const [name, where] = await pointAt(timeline.locator(".pane"), 0.7, 0.1);
  assert.equal(name, "__futex_abstimed_wait_common64");
  assert.match(where, /^rank 0, thread 3/);
});

test("names stay text, whatever they contain", async () => {
  const name = (kind) => `${kind}</script><img/src=x/onerror=alert(1)><!--"'\${alert(2)}__d3__&lt;<T>`;
  const symbol = `${name("f")}\u0001\u2028`;
  const original = readFileSync(collected, "utf8");
  const renamed = original
    .replaceAll('"main"', () => JSON.stringify(symbol))
    .replaceAll('"sample.c"', () => JSON.stringify(name("c")))
    .replaceAll('"./sample"', () => JSON.stringify(name("p").replaceAll("/", "|")));
  writeFileSync("<b>.profile", renamed);
  const [page] = await pageAndFigures("report '<b>.profile'");
  assert.equal(await page.locator("h1").textContent(), name("p").replaceAll("/", "|"));
  const flames = plot(page, "Flame graph");
  assert.equal((await pointAt(flames.locator("svg text", { hasText: "f</script>" }).first()))[0], symbol);
  const svg = readFileSync(await save(flames, "SVG"), "utf8");
  const parse = (svg) =>
    new DOMParser().parseFromString(svg, "image/svg+xml").querySelector("parsererror, img");
  assert.equal(await page.evaluate(parse, svg), null);

  writeProfile("p", { ranks: 27, program: name("p"), phases: { main: halo, [name("phase")]: halo } });
  const leaf = `<i>'&amp;</script>`;
  const switches = [`${leaf} Nodes=a,b`, "b Nodes=c,d", `top Switches=b,${leaf}`];
  writeFileSync("topology.conf", switches.map((line) => `SwitchName=${line}\n`).join(""));
  const [second] = await pageAndFigures("report p --hosts a,b,c,d --node core:8 --network topology.conf");
  await second.getByLabel("Phase").selectOption(name("phase"));
  assert.ok((await textsOf(plot(second, "Default"))).some((text) => text.startsWith(leaf)));

  // The advice names a host whose ranks share a core.
  const hwloc = readFileSync(source("tests/data/gpu-node.xml"), "utf8");
  const more = [{ kind: "node", node_kind: 0, host: "n0", hwloc }];
  writeProfile("p", { ranks: 27, more, phases: { main: halo } });
  const crowded = readFileSync("p", "utf8").replaceAll(/"cpus":"\d+"/g, '"cpus":"0"');
  writeFileSync("p", crowded.replaceAll(/"n\d"/g, JSON.stringify(leaf)));
  const [third] = await pageAndFigures("report p");
  assert.ok((await third.locator("#answer").innerText()).includes(leaf));
  for (const one of [page, second, third]) {
    assert.equal(await one.locator("img, b, i").count(), 0);
    assert.equal(await one.locator("script").count(), 5);
  }
});

test("each script reaches the page unchanged, as a module of its own", async () => {
  const [page] = await pageAndFigures(`report '${collected}'`);
  const { imports } = JSON.parse(await page.locator("script[type=importmap]").textContent());
  const web = source("report/html/web");
  const scripts = readdirSync(web, { recursive: true }).filter((path) => path.endsWith(".js"));
  assert.deepEqual(Object.keys(imports).sort(), scripts.map((path) => `rankfit/${path}`).sort());
  for (const path of scripts) {
    const embedded = await (await fetch(imports[`rankfit/${path}`])).text();
    assert.ok(embedded.startsWith(readFileSync(`${web}/${path}`, "utf8")), path);
  }
});

test("modules may have the same top-level names, and any characters", async () => {
  const awkward = '%41 # ? ; [ \\ " \t µ </script> <!-- __d3__';
  const files = {
    "page.html": readFileSync(source("report/html/web/page.html"), "utf8"),
    "page.css": "",
    "a.js": `import { name as other } from "rankfit/z/b.js";
             const name = "a";
             export const names = [name, other];`,
    "z/b.js": `export const name = String.raw\`${awkward}\`;`,
    "main.js": `import { names } from "rankfit/a.js";
                const name = "main";
                Object.assign(document.body.dataset, { names: JSON.stringify([name, ...names]), state: "drawn" });`,
  };
  mkdirSync("web/z", { recursive: true });
  for (const [path, text] of Object.entries(files)) writeFileSync(`web/${path}`, text);
  shell(`cmake -DWEB="$PWD/web" -DD3= -DOUTPUT=assets.cpp -P '${source("report/html/embed.cmake")}'`);

  // The page is put together here as write_page does it, which saves compiling the assets.
  const definitions = readFileSync("assets.cpp", "utf8").matchAll(/(\w+) = R"rankfit\((.*?)\)rankfit"/gs);
  const assets = Object.fromEntries([...definitions].map(([, name, text]) => [name, text]));
  assets.import_map = `<script type="importmap">${assets.import_map}</script>`;
  writeFileSync(
    "page.html",
    assets.html.replace(/__(\w+?)__/g, (_, name) => assets[name] ?? ""),
  );
  const page = await open("page.html");
  assert.deepEqual(JSON.parse(await page.locator("body").getAttribute("data-names")), ["main", "a", awkward]);
});

test("the page's policy refuses inline code that is not rankfit's", async () => {
  const [page] = await pageAndFigures(`report '${collected}'`);
  page.removeAllListeners("console"); // where the browser reports each refusal
  const hasRun = await page.evaluate(() => {
    document.body.append(Object.assign(document.createElement("script"), { text: "window.hasRun = true" }));
    document.body.setAttribute("onclick", "window.hasRun = true");
    document.body.click();
    return "hasRun" in window;
  });
  assert.equal(hasRun, false);
});

test("a partial profile is shown, under a banner", async () => {
  writeProfile("p", { ranks: 27, phases: { main: halo }, isLost: (rank) => rank < 3 });
  const [page, figures] = await pageAndFigures("report p --hierarchy 9:3");
  assert.match(await page.getByRole("alert").innerText(), /3 of 27 ranks left no record/);
  const [, , mean] = (await rowsOf(page, "MPI function"))[0];
  assertShows(mean, figures.mpi_functions[0].seconds / 24);
  assert.match(shell("rankfit report p --hierarchy 9:3"), new RegExp(`MPI_Waitall +2,400 +${mean}`));
  const [difference, changes] = await pageAndFigures("diff p p");
  assertShows(mean, changes.functions.find(({ name }) => name === "MPI_Waitall").first);
  assert.match(await difference.getByRole("alert").innerText(), /3 of 27 ranks/);
  assert.deepEqual(await pointAt(plot(page, "Time of each rank").locator(".pane"), 0.01), [
    "rank 0",
    "no record",
  ]);
});

test("a bare matrix has a page on each kind of machine", async () => {
  writeFileSync("m.mtx", matrixOf(8, ["1 5 9000", "2 6 9000", "3 7 9000", "8 4 9000", "1 2 10"]));
  const [page, figures] = await pageAndFigures("report m.mtx --hierarchy 2:2:2");
  const { cost } = figures.mapping;
  assertShows((await card(page, "Mapping cost"))[0], cost.mapped / cost.default - 1);
  assert.match(await page.locator("#time").innerText(), /A matrix has no times/);
  assert.match(shell(`${await page.locator(".command code").innerText()} 2>&1`), /use it/);

  const pairs = [0, 1, 2, 3, 4, 5, 6, 7].flatMap((a) => [0, 1, 2, 3, 4, 5, 6, 7].map((b) => [a, b]));
  writeFileSync(
    "d.mtx",
    matrixOf(
      8,
      pairs.map(([a, b]) => `${a + 1} ${b + 1} ${Math.abs(a - b)}`),
    ),
  );
  const [abstract] = await pageAndFigures("report m.mtx --distance-matrix d.mtx");
  assert.match(await abstract.locator("#placement").innerText(), /no nodes to draw/);

  for (const file of shell(`ls '${source("configs")}'/*.json`)
    .trim()
    .split("\n")) {
    const [one] = await pageAndFigures(`report m.mtx --machine '${file}' --effort fast`);
    assert.ok((await textsOf(plot(one, "Mapped"))).includes("7"), file);
  }
});

test("a job with nothing to show still has a page", async () => {
  for (const ranks of [1, 2]) {
    writeFileSync("m.mtx", matrixOf(ranks, []));
    const [page] = await pageAndFigures("report m.mtx --hierarchy 2:2");
    assert.match(await page.locator("#traffic").innerText(), /No rank sent anything/);
  }
});

test("an exchange that is too large for pairs is drawn with its bytes", async () => {
  const ranks = 1024;
  const more = [{ kind: "collective", op: "alltoall", members: [[0, ranks, 1]], series: [[0, 1e6, 1]] }];
  writeProfile("p", { ranks, more, phases: { main: (rank) => [[(rank + 512) % ranks, 7e6, 1]] } });
  const [page] = await pageAndFigures("report p --hierarchy 32:32 --effort fast");
  assert.match(await page.locator("#traffic").innerText(), /all-to-all.*spread evenly/s);
  const pane = plot(page, "Rank order, the default placement").locator(".pane");
  assert.deepEqual(await pointAt(pane, 260 / ranks, 4 / ranks), ["ranks 0–7 → ranks 256–263", "64.0 MB"]);
  assert.equal((await pointAt(pane, 516 / ranks, 4 / ranks))[1], "120 MB");
});
