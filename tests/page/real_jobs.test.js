import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import puppeteer from "puppeteer-core";
import { shell } from "./browser.js";
import {
  assertShows,
  label,
  open,
  pageAndFigures,
  plot,
  pointAt,
  rowsOf,
  source,
  textsOf,
} from "./support.js";

Object.assign(process.env, { OMPI_ALLOW_RUN_AS_ROOT: "1", OMPI_ALLOW_RUN_AS_ROOT_CONFIRM: "1" });
const mpirun = "mpirun.openmpi --oversubscribe -n 2";
shell(`mpicc.openmpi -O2 -g '${source("tests/programs/faults/slow.c")}' -o slow`);
shell(`rankfit profile --collect samples,io,trace -o writer.profile -- ${mpirun} ./slow writer`);

test("the text, the JSON and the page have the same figures", async () => {
  const [page, figures] = await pageAndFigures("report writer.profile");
  const text = shell("rankfit report writer.profile --full");
  const answer = await page.locator("#answer").innerText();
  const after = (start, within) => within.split(start)[1];
  const shareIn = (start, within) => after(start, within).match(/[\d.]+%/)[0];
  assert.ok(
    text.startsWith(`${figures.diagnosis.sentence}\n`) && answer.startsWith(figures.diagnosis.sentence),
  );

  const legend = (await textsOf(plot(page, "Split of the run"))).map((entry) => `\n  ${entry}`).join("");
  for (const [key, name] of [
    ["compute", "computing"],
    ["wait", "waiting for other ranks"],
    ["io", "I/O"],
  ])
    for (const shown of [text, legend])
      assertShows(shareIn(`\n  ${name} `, shown), figures.time[key] / figures.seconds);
  for (const shown of [text, answer]) {
    assertShows(after(/\n[Ee]fficiency/, shown), figures.efficiency.overall);
    assertShows(after("load balance", shown), figures.efficiency.load_balance);
    assertShows(after(/\bMemory:|\nmemory/, shown), figures.nodes.memory_bytes);
    assertShows(after("at most", shown), figures.advice[0].seconds);
  }

  // Calls that are timed have one share, in the tables of calls and in those of samples.
  const barrier = figures.mpi_functions.find(({ name }) => name === "MPI_Barrier");
  const flames = plot(page, "Flame graph");
  assertShows(shareIn("MPI_Barrier ", text), barrier.share);
  assertShows((await rowsOf(page, "MPI function"))[0][3], barrier.share);
  assertShows(after("(", (await pointAt(label(flames, "MPI_Barrier")))[1]), barrier.share);
  for (const row of [figures.samples.mpi[0], figures.samples.flat.find(({ name }) => name === "MPI_Barrier")])
    assert.ok(Math.abs(row.share - barrier.share) < 1e-9);
  assert.equal(figures.io.share, figures.time.io / figures.seconds);
  assertShows(shareIn("pwrite in one_writer", text), figures.io.lines[0].share);
  assertShows((await rowsOf(page, "Call site"))[0][5], figures.io.lines[0].share);
  const main = figures.samples.flat.find(({ name }) => name === "main");
  assertShows(after("(", (await pointAt(label(flames, "main")))[1]), main.share);
  assertShows((await pointAt(label(flames, "main")))[1], main.mean);
});

test("the flame graph follows the tables and the search, and is reset", async () => {
  const [page] = await pageAndFigures("report writer.profile");
  const shown = async () =>
    (await textsOf(plot(page, "Flame graph"))).filter((text) => /^(MPI_Barrier|pwrite)$/.test(text)).sort();
  assert.deepEqual(await shown(), ["MPI_Barrier", "pwrite"]);
  await page.getByRole("button", { name: "one_writer", exact: true }).last().click();
  assert.deepEqual(await shown(), ["pwrite"]);
  await page.getByLabel("Find").fill("barr");
  assert.deepEqual(await shown(), ["MPI_Barrier"]);
  assert.equal((await rowsOf(page, "Called by"))[0][0], "main");
  await page.getByRole("button", { name: "Show the whole flame graph" }).click();
  assert.deepEqual(await shown(), ["MPI_Barrier", "pwrite"]);
  assert.equal(await page.getByLabel("Find").inputValue(), "");
});

test("the timeline opens on the part that has data", async () => {
  const [page] = await pageAndFigures("report writer.profile");
  const pane = plot(page, "Timeline").locator(".pane");
  const left = async () => {
    const [, time, unit] = (await pointAt(pane, 0.03, 0.75)).join().match(/, at ([\d.]+) (\S*?)s/);
    return time * { "": 1, m: 1e-3, µ: 1e-6, n: 1e-9 }[unit];
  };
  const opening = await left();
  await plot(page, "Timeline").getByRole("button", { name: "Show all" }).click();
  assert.ok((await left()) < opening, "the start of MPI is left out at first");
  assert.match((await pointAt(pane, 0.03, 0.75))[0], /^rank 1/);
});

test("the launch line that a page shows starts the job", async () => {
  shell(`rankfit profile -- ${mpirun} sh -c 'echo "it  ran" >>ran.txt; exec ./slow healthy'; rm ran.txt`);
  shell("rankfit report rankfit.profile -o healthy.html");
  shell(await (await open("healthy.html")).locator(".command code").first().innerText());
  assert.equal(readFileSync("ran.txt", "utf8"), "it  ran\n".repeat(2));
});

const firefox = shell("command -v firefox-esr firefox || true").split("\n")[0];
test("Firefox draws each page, and takes the keyboard", {
  skip: !firefox && !process.env.RANKFIT_REQUIRE_ALL_TESTS && "needs Firefox",
}, async () => {
  const commands = [
    "report writer.profile",
    `report '${source("tests/formats/v1.collected.profile")}'`,
    `report '${source("bench/captures/lammps-rcb-64.mtx")}' --machine '${source("configs/fat-tree.json")}' --effort fast`,
    "diff writer.profile writer.profile",
    `compare '${source("tests/formats/v1.profile")}' --hierarchy 2:3 --seeds 1`,
  ];
  const browser = await puppeteer.launch({ browser: "firefox", executablePath: firefox });
  try {
    for (const command of commands) {
      shell(`rankfit ${command} -o both.html`);
      const page = await browser.newPage();
      const faults = [];
      page.on("pageerror", (error) => faults.push(error.message));
      await page.goto(pathToFileURL(resolve("both.html")).href);
      await page.waitForSelector("body[data-state=drawn]");
      const headings = () => [...document.querySelectorAll("h2, h3, th")].map((one) => one.textContent);
      assert.deepEqual(await page.evaluate(headings), await (await open("both.html")).evaluate(headings));
      for (const stage of await page.$$(".stage")) {
        if (await stage.evaluate((one) => one.clientHeight === 0)) continue;
        await stage.focus();
        await page.keyboard.press("ArrowRight");
        assert.ok(
          await page.$eval("#tip", (tip) => !tip.hidden && tip.textContent),
          await stage.evaluate((one) => one.ariaLabel),
        );
      }
      assert.deepEqual(faults, []);
      await page.close();
    }
  } finally {
    await browser.close();
  }
});
