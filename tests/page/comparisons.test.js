import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { test } from "node:test";
import { shell } from "./browser.js";
import {
  assertShows,
  card,
  label,
  open,
  pageAndFigures,
  plot,
  pointAt,
  rowsOf,
  source,
  textsOf,
} from "./support.js";

test("compare: cost against mapping time", async () => {
  const command = `rankfit compare '${source("tests/formats/v1.profile")}' --hierarchy 2:3 --seeds 2`;
  const { results } = JSON.parse(shell(`${command} --json`));
  shell(`${command} -o page.html`);
  const page = await open("page.html");
  const rows = await rowsOf(page, "Heuristic");
  const labels = await textsOf(plot(page, "Cost against mapping time"));
  assert.equal(rows.length, results.length);
  for (const { heuristic, cost, ratio } of results) {
    const row = rows.find((cells) => cells[0] === heuristic);
    assertShows(row[1], cost);
    assertShows(row[2], ratio);
    assert.ok(labels.includes(heuristic), heuristic);
  }
});

test("trial: run times with their intervals, and failures", async () => {
  writeFileSync("m.mtx", "%%MatrixMarket matrix coordinate integer general\n4 4 2\n1 3 1000\n4 2 1000\n");
  shell(`mkdir bin; ln -s '${source("tests/programs/stand_in_launcher")}' bin/srun`);
  const trial = async (lines) => {
    writeFileSync("app", `#!/bin/bash\n((SLURM_PROCID == 0)) || exit 0\n${lines}\n`, { mode: 0o755 });
    const json = shell(
      "PATH=$PWD/bin:$PATH SLURM_JOB_NODELIST=a,b rankfit trial m.mtx --node core:2 --network none " +
        "--timer 'took (.*)' --runs 4 --json --page page.html -- srun -n 4 ./app || true",
    );
    return [await open("page.html"), JSON.parse(json)];
  };
  const [page, figures] = await trial(
    "echo took $((2 - $(tail -n 1 starts | grep -c arbitrary))).0$(wc -l <starts)",
  );
  assert.match(await page.locator("h2").innerText(), /^Use 'by-time'/);
  const [, speedup, interval] = await pointAt(label(plot(page, "Speed-ups"), "by-time"));
  assertShows(speedup, figures.speedup);
  assertShows(interval, figures.interval[0]);
  assertShows(interval.split(" to ")[1], figures.interval[1]);
  const { seconds } = figures.placements[0];
  const mean = seconds.reduce((product, time) => product * time) ** (1 / seconds.length);
  assertShows((await pointAt(label(plot(page, "Run times"), "default")))[1], mean);

  // The very first run is slow, and the placement a little slower than the default's later ones.
  const [cold, slower] = await trial(
    "[[ -e warm ]] && echo took 1$(($(tail -n 1 starts | grep -c arbitrary) * 2)) || echo took 50; touch warm",
  );
  assert.deepEqual(slower.placements.map((one) => one.left_out).slice(0, 2), [[0], [0]]);
  const [usual, placed] = await rowsOf(cold, "Placement");
  assert.deepEqual([usual[4], placed[4], placed[5]], ["10.0 s", "12.0 s", "0.83×"]);
  assert.ok((await textsOf(plot(cold, "Run times"))).includes("left out"));
  assert.match(await cold.locator("#answer").innerText(), /run 1 of 'default', with 50.* is left out/);

  const [failed] = await trial("exit 3");
  assert.match(await failed.getByRole("alert").innerText(), /Runs have failed/);
});

test("tune: time by layout, and against node-hours", async () => {
  writeFileSync("wrapper", "#!/bin/bash\necho took $((12 / $1 + 2 - $2 % 2)).5\n", { mode: 0o755 });
  const figures = JSON.parse(
    shell(
      "SLURM_JOB_NODELIST='a,b' rankfit tune --min-nodes 1 --timer 'took (.*)' --json --page page.html -- ./wrapper {nodes} {threads} {ranks}",
    ),
  );
  const page = await open("page.html");
  assert.equal(await page.locator(".command code").innerText(), figures.script);
  assert.equal((await rowsOf(page, "Layout")).length, figures.layouts.length);
  assert.ok((await textsOf(plot(page, "Time by layout"))).includes("typed"));
  assert.ok((await textsOf(plot(page, "Time against node-hours"))).includes("1 node"));
});

test("diff: what has changed", async () => {
  const first = source("tests/formats/v1.collected.profile");
  const slower = readFileSync(first, "utf8")
    .replace(/"wall_ns":2/g, '"wall_ns":5')
    .replace(/"mpi_ns":2/g, '"mpi_ns":4')
    .replace(/(Recv":\[1,)2/g, "$14");
  writeFileSync("second", slower);
  const [page, figures] = await pageAndFigures(`diff '${first}' second`);
  assertShows(await page.locator("#answer h2").innerText(), figures.run.second / figures.run.first);
  assertShows((await card(page, "Change"))[0], figures.run.lost);
  const [{ name, lost }] = figures.functions;
  assertShows("2.000", lost);
  assertShows((await pointAt(label(plot(page, "Change by function"), name)))[1], lost);

  const [scaled, loss] = await pageAndFigures(
    `diff '${first}' '${source("tests/formats/v1.profile")}' --scaling weak`,
  );
  assertShows(
    (await scaled.locator("#answer h2").innerText()).split(" is ")[1],
    loss.run.expected / loss.run.second,
  );
  assert.match(await scaled.locator("#lines").innerText(), /--collect samples/);
});

test("history: each run's time, and the saving", async () => {
  shell(`cp -r '${source("tests/formats/v1.store")}' store`);
  const [page, figures] = await pageAndFigures("history store");
  assertShows(await page.locator("#answer h2").innerText(), figures.saved_node_hours);
  const [, mapped, recorded] = await rowsOf(page, "Start");
  assert.deepEqual([recorded[3], mapped[3]], ["recorded", "mapped"]);
  assertShows(mapped[7], figures.runs[1].seconds);
  assertShows(mapped[9], figures.runs[1].measured_speedup);
  assert.ok((await textsOf(plot(page, "Run times"))).includes("saved"));
});
