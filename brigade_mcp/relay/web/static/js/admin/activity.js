// The Activity tab: how much the team has sent over time, and how much each member has.

import { get } from "../api.js";
import { avatar, byId, emptyState, h } from "../dom.js";
import { recordTable } from "../records.js";
import { DAY, HOUR } from "../time.js";
import { chart } from "./chart.js";
import { lastSeen } from "./members.js";

const RANGES = {
  day: { periods: 24, seconds: HOUR },
  week: { periods: 7, seconds: DAY },
  month: { periods: 30, seconds: DAY },
};

export function activityTab(refresh) {
  const count = (name) => (member) => member[name].toLocaleString("en");
  const showChart = chart(byId("chart"));
  const showMembers = recordTable(byId("usage-table"), {
    caption: "Messages by member, the busiest first",
    columns: [
      { title: "Member", cell: ({ member }) => h("span.who", avatar(member), member) },
      { title: "Last seen", cell: lastSeen },
      { title: "Sent", kind: "number", cell: count("sent") },
      { title: "Received", kind: "number", cell: count("received") },
    ],
    keyOf: ({ member }) => member,
    filter: byId("usage-filter"),
    textOf: ({ member }) => member,
    empty: () => emptyState("team", "There are no members", "Invite someone."),
  });

  let range = null;
  function choose(name) {
    range = RANGES[name];
    for (const button of byId("ranges").children) button.ariaPressed = button.value === name;
  }
  for (const button of byId("ranges").children) {
    button.addEventListener("click", () => {
      choose(button.value);
      refresh();
    });
  }
  choose("week");

  return async () => {
    const { periods, seconds } = range;
    const start = startOf(range);
    const query = { start, periods, period_seconds: seconds };
    showChart(await get("/v1/activity/timeline", query), seconds);
    const elapsed = Math.ceil(Date.now() / 1_000 - start);
    const { members } = await get("/v1/activity", { since_seconds: elapsed });
    showMembers(members.sort(busiestFirst));
  };
}

/** The last period is this hour or this day, by the reader's own clock. */
function startOf({ periods, seconds }) {
  const last = new Date();
  if (seconds === DAY) last.setHours(0);
  last.setMinutes(0, 0, 0);
  return last.getTime() / 1_000 - (periods - 1) * seconds;
}

function busiestFirst(a, b) {
  return b.sent + b.received - (a.sent + a.received);
}
