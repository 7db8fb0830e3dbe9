import { block, notCollected, remark, section, table } from "rankfit/support/dom.js";
import { amount, counted, withoutFolders } from "rankfit/support/format.js";

/** @param {string} heading @param {IoRow[]} groups */
function ioTable(heading, groups) {
  const rows = groups.map(
    ({ name, location, calls, read_bytes: read, written_bytes: written, seconds, share }) => [
      `${name} ${withoutFolders(location ?? "")}`.trim(),
      amount(calls, ""),
      read > 0 && amount(read, "B"),
      written > 0 && amount(written, "B"),
      amount(seconds, "s"),
      amount(share, "%"),
    ],
  );
  return (
    rows.length > 0 && table([heading, "calls", "read", "written", "mean rank", "of the run"], rows, 1, 6)
  );
}

/** @param {ReportFigures} figures */
export function ioSection({ io, collectors }) {
  const wasCollected = collectors.includes("io");
  if (!io || (!wasCollected && io.share < 0.005)) return false;
  return section(
    "io",
    "Reading and writing",
    remark(
      `I/O takes ${amount(io.share, "%")} of the run. In ${counted(io.calls, "call")}, the ranks read `,
      `${amount(io.read_bytes, "B")} and write ${amount(io.written_bytes, "B")}.`,
    ),
    ioTable("Kind of call", io.operations),
    wasCollected
      ? block("", ioTable("File", io.files), ioTable("Call site", io.lines))
      : notCollected("files or lines", "--collect io"),
  );
}
