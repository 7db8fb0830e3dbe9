import { Pairs } from "rankfit/data/traffic.js";
import { answerSection } from "rankfit/sections/answer.js";
import { codeSection, threadSection } from "rankfit/sections/code.js";
import { gpuSection } from "rankfit/sections/gpus.js";
import { hangSection } from "rankfit/sections/hang.js";
import { ioSection } from "rankfit/sections/io.js";
import { trafficSection } from "rankfit/sections/matrix.js";
import { placementSection } from "rankfit/sections/placement.js";
import { timeSection } from "rankfit/sections/time.js";
import { timelineSection } from "rankfit/sections/timeline.js";
import { banner } from "rankfit/support/dom.js";
import { sentence } from "rankfit/support/format.js";

/** @param {ReportFigures} figures @param {ReportDetails} details */
export function reportPage(figures, details) {
  const pairs = new Pairs(details.matrix.phases[0]);
  const gaps = figures.missing.map((gap) => sentence(gap.replace("the profile is partial: ", "")));
  return [
    gaps.length > 0 && banner("This profile is partial.", gaps),
    answerSection(figures),
    details.hang !== null && hangSection(details.hang),
    trafficSection(figures, details, pairs),
    placementSection(figures, details.layout, pairs),
    timeSection(figures, details.ranks),
    ioSection(figures),
    codeSection(figures, details.calls),
    gpuSection(figures, details.gpu_hosts),
    threadSection(figures),
    timelineSection(details.timeline),
    details.hang === null && hangSection(null),
  ];
}
