// What has been typed and not saved, so that it outlasts a new page in this one's place.

import { all } from "./dom.js";

const FIELDS = "form :is(input:not([type=hidden], [type=file]), select, textarea)";
const drafts = new Map();

/** A name that no form of another repository has, and that is the same on every loading of the page. */
export const nameOf = (form) => `${form.getAttribute("action")} ${form.elements.form?.value}`;
const keyOf = (field) => `${nameOf(field.form)} ${field.name} ${field.type === "checkbox" ? field.value : ""}`;

export const typedIn = (form) => [...drafts].filter(([key]) => key.startsWith(`${nameOf(form)} `));

/** Drops what `typedIn` gave, unless it has been edited since. */
export function forget(typed = []) {
  for (const [key, value] of typed) if (drafts.get(key) === value) drafts.delete(key);
}

/** Fills the page's fields, with what an earlier page has `typed` too. */
export function fillIn(typed = []) {
  for (const [key, value] of typed) drafts.set(key, value);
  for (const field of all(FIELDS)) {
    const value = drafts.get(keyOf(field));
    if (value === undefined) continue;
    if (field.type === "checkbox") field.checked = value;
    else if (field.type === "radio") field.checked = field.value === value;
    else if (!field.options || [...field.options].some((option) => option.value === value)) field.value = value;
  }
}

/** Moves the focus and the caret to what stands for `old`, a field of the page before. */
export function refocus(old) {
  const twin = old.matches(FIELDS) && all(FIELDS).find((field) => keyOf(field) === keyOf(old) && field.value === old.value);
  if (!twin) return;
  twin.focus({ preventScroll: true });
  if (typeof old.selectionStart === "number") twin.setSelectionRange(old.selectionStart, old.selectionEnd);
}

document.addEventListener("input", ({ target }) => {
  if (target.matches(FIELDS)) drafts.set(keyOf(target), target.type === "checkbox" ? target.checked : target.value);
});
