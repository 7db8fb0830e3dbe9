import assert from "node:assert/strict";
import { test } from "node:test";
import { writeProfile } from "./profiles.js";
import {
  assertShows,
  card,
  label,
  pageAndFigures,
  plot,
  pointAt,
  rowsOf,
  source,
  textsOf,
} from "./support.js";

const kernel = "solve<img src=x onerror=alert(1)>";
const recordsOf = (rank) => [
  {
    kind: "nccl",
    rank,
    communicator: "1",
    size: 8,
    position: rank,
    sends: [[rank ^ 1, 1e11, 10]],
    collectives: [],
  },
  {
    kind: "code",
    rank,
    modules: [],
    paths: [[0, "cudaLaunchKernel"]],
    thread_cpu_ns: [1e9],
    dropped_threads: 0,
    cuda: {
      state: "attached",
      busy_ns: 6e9,
      dropped: 0,
      entries: [
        ["kernel", kernel, 1, 100, 5e9, 0],
        ["copy to GPU", "", 1, 10, 1e9, 2e10],
      ],
    },
  },
  { kind: "gpus", rank, visible: 1, used: [[0, `0000:${["1a", "1b", "8a", "8b"][rank % 4]}:00.0`, ""]] },
  { kind: "clock", rank, origin_ns: 1, meetings: [] },
  { kind: "stream", rank, gpu: 0, stream: 7, dropped: 0, work: [[0, 5e9, kernel, 1]] },
];
writeProfile("gpus.profile", {
  ranks: 8,
  perHost: 4,
  phases: {},
  more: [0, 1, 2, 3, 4, 5, 6, 7].flatMap(recordsOf),
});
const command = `report gpus.profile --node 'package:2 core:2' --gpu-topology ${source("tests/data/gpus/nccl.xml")}`;

test("the GPUs' work has the figures of --json, and its streams are in the timeline", async () => {
  const [page, { gpus }] = await pageAndFigures(command);
  assertShows((await card(page, "Idle"))[0], 0.4);
  const [row] = await rowsOf(page, "Kernel");
  assert.equal(row[0], kernel);
  assertShows(row[3], gpus.kernels[0].seconds);
  assertShows((await rowsOf(page, "rate"))[0][4], 2e10);
  const tip = await pointAt(plot(page, "Timeline").locator(".pane"), 0.5, 0.05);
  assert.equal(tip[0], kernel);
  assert.match(tip[1], /^rank 0, GPU 0: stream 7/);
});

test("the links are drawn, and heavy partners move to the widest", async () => {
  const [page] = await pageAndFigures(command);
  const partnerOf = async (title) => (await pointAt(label(plot(page, title), "cuda0")))[1];
  assert.ok((await textsOf(plot(page, "GPU links, mapped"))).includes("rank 0"));
  assert.match(await partnerOf("GPU links, default"), /200 GB with cuda\d, over a link of 25.0 GB\/s/);
  assert.equal(await partnerOf("GPU links, mapped"), "200 GB with cuda3, over a link of 50.0 GB/s");
});
