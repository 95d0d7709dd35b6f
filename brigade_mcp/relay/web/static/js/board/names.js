// The team's people and repositories, for the board's filters and the suggestions in its forms.

import { get, me } from "../api.js";
import { byId, h, syncList } from "../dom.js";
import { byName } from "../records.js";
import { follow } from "../refresh.js";

const NAMES_GAP_MS = 30_000;

// The filters are in the page's address, so that they outlast a reload and can be bookmarked.
const address = new URLSearchParams(location.search);
const chosen = { member: address.get("member") || null, repo: address.get("repo") || null };
const repos = new Set();
let members = [];
let refreshNames = null;

export function filters() {
  return { ...chosen };
}

export function watchFilters(onChange) {
  for (const name of Object.keys(chosen)) {
    byId(name).addEventListener("change", ({ target }) => {
      chosen[name] = target.value || null;
      const url = new URL(location);
      if (chosen[name]) url.searchParams.set(name, chosen[name]);
      else url.searchParams.delete(name);
      history.replaceState(null, "", url);
      onChange();
    });
  }
  draw();
}

/** Read the names now, and keep them current. Calling it again does nothing. */
export function followNames() {
  refreshNames ??= follow(loadNames, { gapMs: NAMES_GAP_MS, rosterGapMs: NAMES_GAP_MS });
}

/** Remember the repositories of these tasks or sessions. */
export function noteRepos(items) {
  const known = repos.size;
  for (const { repo } of items) {
    if (repo) repos.add(repo.toLowerCase());
  }
  if (repos.size !== known) draw();
}

async function loadNames() {
  const [team, roster] = await Promise.all([get("/v1/members"), get("/v1/sessions")]);
  members = team.members.map((each) => each.member);
  noteRepos(roster.sessions);
  draw();
}

function draw() {
  const others = members.filter((name) => name !== me.member);
  const repoNames = [...repos].sort(byName);
  drawFilter("member", [["", "Everyone"], [me.member, "My tasks"], ...others.map(asOption)]);
  drawFilter("repo", [["", "All repositories"], ...repoNames.map(asOption)]);
  drawOptions(byId("member-names"), members.map(asOption));
  drawOptions(byId("repo-names"), repoNames.map(asOption));
}

function asOption(name) {
  return [name, name];
}

function drawFilter(name, options) {
  const value = chosen[name] ?? "";
  const isListed = options.some(([each]) => each === value);
  drawOptions(byId(name), isListed ? options : [...options, asOption(value)]);
  byId(name).value = value;
}

function drawOptions(parent, options) {
  syncList(parent, options, ([value]) => value, ([value, text]) => h("option", { value }, text));
}
