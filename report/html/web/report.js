import { answerSection } from "rankfit/answer.js";
import { codeSection, threadSection } from "rankfit/code.js";
import { banner } from "rankfit/dom.js";
import { sentence } from "rankfit/format.js";
import { hangSection } from "rankfit/hang.js";
import { trafficSection } from "rankfit/matrix.js";
import { placementSection } from "rankfit/placement.js";
import { timeSection } from "rankfit/time.js";
import { timelineSection } from "rankfit/timeline.js";
import { Pairs } from "rankfit/traffic.js";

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
