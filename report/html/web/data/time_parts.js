/** @import { ColourName } from "rankfit/support/theme.js" */

/** What the run is split into. @type {[key: TimePart, name: string, colour: ColourName][]} */
export const timeParts = [
  ["compute", "computing", "blue"],
  ["mpi", "communication", "sky"],
  ["wait", "waiting for other ranks", "orange"],
  ["io", "I/O", "purple"],
  ["idle", "idle threads", "usual"],
];
