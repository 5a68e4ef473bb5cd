// Editing a memory's tags and importance.
//
// The tags and importance on screen are those of the whole group, and others may be changing them too. So
// only what the person changed is sent: single tags, and an importance with the value that it is to replace.

import { path } from "../api.js";
import { fill, h, icon } from "../dom.js";
import { confirm, language, preview, toast } from "../ui.js";

const MAX_TAG_CHARS = 200;

export const editButton = (row, context) =>
  row.status === "active" &&
  h("button", { id: "act-edit", onclick: () => edit(row, context) }, "Edit tags and importance");

function edit(row, { api, refresh }) {
  if (document.querySelector("dialog[open]")) return;
  const tags = tagField(row.tags);
  const importance = h("input", {
    type: "number",
    min: 0,
    max: 1,
    step: "any",
    required: true,
    value: row.importance,
  });
  let seen = row.importance;

  /** Says why a save was refused. It remembers the new importance, so that the next save may overwrite it. */
  function whatChanged(now) {
    if (now?.status !== "active") {
      refresh();
      const fate = { merged: "merged into another", superseded: "replaced" }[now?.status] ?? "erased";
      return `This memory was ${fate} while you were editing.`;
    }
    seen = now.importance;
    return `Its importance was changed to ${seen} while you were editing. Save again to set yours instead.`;
  }

  async function save() {
    const wanted = tags.value();
    const body = {
      add_tags: wanted.filter((tag) => !row.tags.includes(tag)),
      remove_tags: row.tags.filter((tag) => !wanted.includes(tag)),
      expected: { id: row.id, status: "active" },
    };
    if (importance.valueAsNumber !== seen) {
      body.importance = importance.valueAsNumber;
      body.expected.importance = seen;
    }
    if (!body.add_tags.length && !body.remove_tags.length && !("importance" in body)) return refresh();
    try {
      await api.patch(path`memories/${row.id}`, body);
    } catch (error) {
      if (error.status === 422) throw new Error("Nothing was saved. A memory can have 100 tags at most.");
      const refused = [404, 409].includes(error.status);
      if (!refused && error.status > 0 && error.status < 500) throw error;
      // A reply can be lost, so the store is asked what happened.
      const [now] = await api.rows([row.id]).catch(() => {
        throw new Error("It is not known whether this was saved. It is safe to save again.");
      });
      if (!shows(now, body)) throw refused ? new Error(`Nothing was saved. ${whatChanged(now)}`) : error;
    }
    toast("The changes are saved.");
    return refresh();
  }

  confirm({
    title: "Edit tags and importance",
    body: [
      h("blockquote", null, preview(row.text)),
      tags.element,
      h("label.field", null, "Importance, from 0 to 1", importance),
      row.merge_count > 0 &&
        h(
          "p",
          null,
          "A change holds for the whole group. A memory whose merge is undone has its own values again.",
        ),
    ],
    verb: "Save",
    act: save,
  });
  tags.element.querySelector("input").focus();
}

const shows = (row, changes) =>
  row?.status === "active" &&
  changes.add_tags.every((tag) => row.tags.includes(tag)) &&
  !changes.remove_tags.some((tag) => row.tags.includes(tag)) &&
  row.importance === (changes.importance ?? row.importance);

/**
 * A field for tags. A tag may contain commas and spaces, so each is entered separately. Text that is still in
 * the input counts as a tag too.
 */
function tagField(initial) {
  const tags = new Set(initial);
  const list = h("ul.tag-list", { "aria-label": "Tags" });
  const input = h("input", { id: "new-tag", maxlength: MAX_TAG_CHARS, dir: "auto", autocomplete: "off" });

  function chip(tag) {
    const onclick = () => {
      tags.delete(tag);
      draw();
      input.focus();
    };
    const remove = h(
      "button.quiet",
      { type: "button", "aria-label": `Remove ${tag}`, onclick },
      icon("close"),
    );
    return h("li", null, h("span.text", language(tag), tag), remove);
  }
  const draw = () => fill(list, [...tags].map(chip));

  function takeTyped() {
    if (input.value.trim()) tags.add(input.value.trim());
    input.value = "";
    draw();
    return [...tags];
  }
  input.addEventListener("keydown", (event) => {
    // With an input method, as for Chinese, Enter first confirms the characters.
    if (event.key !== "Enter" || event.isComposing || !input.value) return;
    event.preventDefault();
    takeTyped();
  });

  const add = h("button", { type: "button", onclick: takeTyped }, "Add");
  const label = h("label", { for: input.id }, "Add a tag");
  return {
    element: h("div.field.tag-field", null, label, h("div", null, input, add), draw()),
    value: takeTyped,
  };
}
