// A member's aliases: other names, such as git emails, by which they can be addressed.

import { get, post } from "../api.js";
import { field, openDialog } from "../dialogs.js";
import { h, syncList } from "../dom.js";
import { wordInput } from "../forms.js";
import { rowButton } from "../records.js";

const HINT = "Usually a git email, so that CI can reach a commit's author. It is not verified.";

/** A dialog in which each addition and removal takes effect at once. */
export function editAliases({ member, aliases }, refresh) {
  const list = h("ul.plain.divided");
  const input = wordInput("alias", { required: true, autofocus: true });
  const problem = h("p.notice.danger", { role: "alert" });
  const addButton = h("div.row", h("button.button.primary", "Add alias"));

  async function change(alias, remove) {
    problem.textContent = "";
    try {
      await post("/v1/aliases", { member, alias, remove });
      if (!remove && input.value === alias) input.value = "";
      const { members } = await get("/v1/members");
      draw(members.find((each) => each.member === member)?.aliases ?? []);
      refresh();
    } catch (error) {
      problem.textContent = error.message;
    }
  }

  function draw(names) {
    list.hidden = names.length === 0;
    syncList(list, names, String, (alias) => {
      const onclick = () => change(alias, true);
      const button = rowButton("Remove", { label: `Remove ${alias}`, danger: true, onclick });
      return h("li.row", h("span.grow.breakable", alias), button);
    });
  }

  draw(aliases);
  return openDialog({
    title: `Aliases of ${member}`,
    content: [list, field("New alias", input, HINT), addButton, problem],
    onOpen: (form) => form.addEventListener("submit", () => change(input.value, false)),
  });
}
