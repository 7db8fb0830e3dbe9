// The data of the pages. Figures are those of --json, which the manual describes; only the fields that are drawn
// are listed. Details come from the sources in the folder above. Times are seconds, and shares are from 0 to 1.

type Side = "default" | "mapped";
type Both<T> = Record<Side, T>;
type Order = "rank" | Side;
type Measure = "bytes" | "messages";
type Interval = [number, number];
type Unit = "B" | "s" | "%" | "×" | "";

interface Point {
  x: number;
  y: number;
}

interface Area extends Point {
  width: number;
  height: number;
}

interface Prediction {
  of: "run time" | "communication time";
  change: number | null;
  best: number;
  worst: number;
  ceiling: number | null;
  speeds_are_given: boolean;
  replayed: boolean;
  bottlenecks: ({ link: string } & Both<number>)[];
}

interface Mapping {
  use_it: boolean;
  reason: string;
  command: string;
  trial_command: string | null;
  machine: string;
  origins: string;
  default: string;
  notes: string[];
  cost: Both<number>;
  off_node_bytes: Both<number> | null;
  levels: ({ name: string; off_node: boolean } & Both<number>)[];
  prediction: Prediction | null;
}

interface Advice {
  kind: string;
  finding: string;
  evidence: string;
  remedy: string;
  seconds: number;
  share: number;
  location?: string;
  function?: string;
}

interface Site {
  function: string;
  location: string;
}

interface Spread {
  mean: number;
  least: number;
  most: number;
  most_rank: number;
}

type Counter = { name: string; unit: Unit; unavailable?: string } & Partial<Spread>;
type SampleRow = { name: string; location?: string; share: number } & Spread;

interface Region extends Site {
  interface: "openmp" | "openacc";
  kind: string;
  count: number;
  seconds: number;
  bytes: number;
  threads?: number;
  wait?: number;
  imbalance?: number;
}

interface LockGroup {
  kind: string;
  pattern: string | null;
  acquisitions: number;
  contended: number;
  wait: number;
  hold: number;
  holder: Site;
  waiter: Site | null;
}

interface GpuRow extends Site {
  name: string;
  count: number;
  seconds: number;
  bytes?: number;
  bytes_per_second?: number;
}

type GpuFigures = Record<"seconds" | "busy_seconds" | "idle_seconds", number> &
  Record<"kernels" | "lines" | "copies" | "waits" | "idle", GpuRow[]>;

type TimePart = "compute" | "mpi" | "wait" | "io" | "idle";

interface Efficiency extends Record<"overall" | "parallel" | "load_balance" | "io" | "threads", number> {
  serialisation: number | null;
  transfer: number | null;
}

interface NodeUse {
  fullest_host: string;
  memory_bytes: number;
  host_memory_bytes: number | null;
  busy_cores: number;
  host_cores: number | null;
}

type IoTotals = Record<"calls" | "read_bytes" | "written_bytes" | "seconds" | "share", number>;
type IoRow = { name: string; location?: string } & IoTotals;

interface ReportFigures {
  diagnosis: { kind: string; sentence: string };
  efficiency: Efficiency | null;
  nodes: NodeUse | null;
  io: (IoTotals & Record<"operations" | "files" | "lines", IoRow[]>) | null;
  input: string;
  launch: string | null;
  ranks: number;
  seconds: number;
  collectors: string[];
  placement: string | null;
  notes: string[];
  missing: string[];
  advice: Advice[];
  no_advice: string | null;
  mapping: Mapping | null;
  traffic: { bytes: number; messages: number | null; pattern: string };
  time: Record<TimePart, number> | null;
  counters: Counter[];
  mpi_functions: { name: string; calls: number; share: number }[];
  samples: { event: string; count: number; lines: SampleRow[]; mpi: SampleRow[] } | null;
  gpus: GpuFigures | null;
  regions: Region[];
  locks: LockGroup[];
}

interface Phase extends Record<Measure, number> {
  /** None for the sum of the phases that count, which is first. */
  name: string | null;
  pattern: string;
  sizes: [least: number, messages: number][];
  /** Each sender has so many pairs. A step leads from it to its first receiver, and from each to the next. */
  pairs: { counts: number[]; steps: number[] } & Record<Measure, number[]>;
  /** What has no room among the pairs, in `side` by `side` cells, with its share of the bytes. */
  rest: ({ side: number; share: number } & Record<Order, Record<Measure, number[]>>) | null;
}

type Link = Both<[bytes: number, seconds: number]>;

/** Only the hosts that are used. Their cores are the slots, numbered through. A distance matrix has no hosts. */
interface Layout extends Both<{ slots: number[]; off_node: number[] }> {
  idle_hosts: number;
  cores_per_rank: number;
  busiest: { name: string; link: Link }[];
  /** The lowest first. A switch has the hosts up to the next one's first. */
  tiers: { name: string; first_host: number; link: Link }[][];
  hosts: { name: string; sockets: number[][]; nic: Link; bus?: Link }[];
}

/** The first hosts whose GPUs have links. Each GPU has its ranks, and a pair's bytes are those of both directions. */
interface GpuHost extends Both<{ ranks: number[][]; pairs: [a: number, b: number, bytes: number][] }> {
  name: string;
  gpus: string[];
  links: [a: number, b: number, bandwidth: number][];
}

/** Null for a rank that left no record. */
interface RankDetails extends Record<TimePart, (number | null)[]> {
  /** In the order of the figures' counters, for runs of `width` ranks. */
  counters: { width: number; mean: (number | null)[]; most: number[] }[];
}

type Origin = "program" | "library" | "mpi" | "openmp";

/** The root is first, and a parent before its children. Weights are those of the mean rank, and the root has the whole run. */
interface CallDetails {
  names: string[];
  nodes: [parent: number, name: number, location: number, origin: Origin, total: number, self: number][];
}

/** `runs` has three numbers for each run of like slices: how many, their name, and the percentage that is busy. */
interface TimelineView {
  tracks: number;
  slices: number;
  rows: { rank: number; thread: number; name: string; runs: number[] }[];
}

interface Timeline extends Record<"calls" | "samples" | "gpus", TimelineView | null> {
  seconds: number;
  uncertainty: number | null;
  names: string[];
}

interface Hang {
  class_count: number;
  classes: { ranks: string; activity: string; path: string }[];
  /** Depth first, from depth 1. */
  frames: { depth: number; name: string; location: string; ranks: string; count: number }[];
  frames_left_out: number;
}

interface ReportDetails {
  matrix: { phases: Phase[]; phases_left_out: number };
  layout: Layout | null;
  gpu_hosts: GpuHost[];
  ranks: RankDetails | null;
  calls: CallDetails | null;
  timeline: Timeline | null;
  hang: Hang | null;
}

/** One that has failed has an `error`, and no figures. */
interface Contender {
  input: string;
  heuristic: string;
  cost: number;
  ratio: number | null;
  off_node_bytes: number;
  spread: number;
  seconds: number;
  communication_seconds: number | null;
  error: string | null;
  runs: { seed: number; cost: number; seconds: number }[];
}

interface TrialEntry {
  name: string;
  seconds: (number | null)[];
  left_out: number[];
  failures: string[];
  speedup?: number | null;
  interval?: Interval | null;
  predicted_speedup?: number | null;
}

interface TrialFigures {
  verdict: string;
  confidence: number;
  interrupted: boolean;
  placements: TrialEntry[];
}

interface TrialDetails {
  launch: string;
  has_timer: boolean;
  notes: string[];
  placements: { mean: number | null; interval: Interval | null; result: string }[];
}

interface TunedLayout {
  name: string;
  nodes: number;
  ranks: number;
  ranks_per_node: number;
  threads: number;
  seconds: number[];
  mean_seconds: number | null;
  node_hours: number | null;
  ended_after: number | null;
  speedup: number | null;
  result: string;
}

interface TuneFigures {
  verdict: string;
  best: TunedLayout | null;
  script: string | null;
  order: string;
  interrupted: boolean;
  notes: string[];
  layouts: TunedLayout[];
}

interface Change {
  name: string;
  location?: string;
  path?: string;
  first: number;
  expected: number;
  second: number;
  lost: number;
  share: number;
}

interface DiffFigures {
  scaling: string | null;
  workers: Interval;
  run: Change;
  in_mpi: Change;
  in_io: Change;
  notes: string[];
  lines: Change[];
  functions: Change[];
}

interface DiffDetails {
  inputs: [string, string];
  missing: string[];
}

interface LoggedRun {
  date: string;
  job_id: string | null;
  user: string;
  program: string;
  nodes: number;
  action: string;
  reason: string;
  seconds: number;
  predicted_speedup: number | null;
  measured_speedup: number | null;
  typed_seconds: number | null;
}

interface JobTotals {
  user: string;
  program: string;
  profile: string;
  ranks: number;
  runs: number;
  node_hours: number;
  saved_node_hours: number;
  node_hours_to_gain: number | null;
}

interface HistoryFigures {
  saved_node_hours: number;
  basis: string;
  node_hours: number;
  own_node_hours: number;
  runs: LoggedRun[];
  jobs: JobTotals[];
}
