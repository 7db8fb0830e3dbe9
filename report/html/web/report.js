import { answerSection } from "./answer.js";
import { codeSection, threadSection } from "./code.js";
import { banner } from "./dom.js";
import { sentence } from "./format.js";
import { hangSection } from "./hang.js";
import { trafficSection } from "./matrix.js";
import { placementSection } from "./placement.js";
import { timeSection } from "./time.js";
import { timelineSection } from "./timeline.js";
import { Pairs } from "./traffic.js";

/** @param {ReportFigures} figures @param {ReportDetails} details */
export function reportPage(figures, details) {
  const pairs = new Pairs(details.matrix.phases[0]);
  const gaps = figures.missing.map((gap) => sentence(gap.replace("the profile is partial: ", "")));
  return [
    gaps.length > 0 && banner("This profile is partial.", gaps),
    answerSection(figures),
    trafficSection(figures, details, pairs),
    placementSection(figures, details.layout, pairs),
    timeSection(figures, details.ranks),
    codeSection(figures, details.calls),
    threadSection(figures),
    timelineSection(details.timeline),
    hangSection(details.hang),
  ];
}
