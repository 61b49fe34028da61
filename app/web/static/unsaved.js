// Shows every change that is not saved, with the ways on: in its item, and in the corner of every page.

import { all, onEveryPage } from "./dom.js";
import { nameOf } from "./drafts.js";
import { changes, discard, isStoring, isUnsaved, onChange, retry } from "./outbox.js";
import { standing } from "./queue.js";
import { address, signInAddress } from "./server.js";

const unsaved = () => [...changes.values()].filter(isUnsaved);

function element(name, properties, ...children) {
  const made = Object.assign(document.createElement(name), properties);
  made.append(...children);
  return made;
}

const button = (words, onclick) => element("button", { type: "button", className: "small", onclick }, words);
// Without storage, the changes last only as long as this page.
const link = (words, href) => element("a", { className: "button small", href, target: isStoring ? "" : "_blank" }, words);
const row = (controls) => element("span", { className: "row" }, ...controls);
const words = (...parts) => element("span", { className: "grow" }, ...parts);

export function retryAll() {
  for (const change of unsaved()) if (change.state !== "stale") retry(change);
}

async function overrule(change) {
  retry(change, (await standing())?.view);
}

function waysOn(change, isInItem) {
  const open = change.on === address() ? [] : [link("Open", change.on)];
  if (change.state === "stale") {
    const keep = button("Keep theirs", () => discard(change));
    return isInItem ? [keep, button("Overrule", () => overrule(change))] : [keep, ...open];
  }
  const again = change.state === "signed-out" ? [] : [button("Retry", () => retry(change))];
  return [...again, button("Discard", () => discard(change)), ...open];
}

/** Leaves alone what would look the same, so that a button is not taken from under the pointer. */
function fill(place, key, make) {
  if (place.dataset.shows === key) return;
  const hadFocus = place.contains(document.activeElement);
  place.dataset.shows = key;
  place.replaceChildren(...make());
  if (hadFocus) place.closest("[data-item]")?.focus({ preventScroll: true });
}

const keyOf = (change) => `${change.id} ${change.state} ${change.problem}`;
const problemOf = (change) => change.problem || "You are signed out.";

function show() {
  const every = unsaved();
  const elsewhere = new Set(every);
  for (const place of all("[data-queue] .unsaved")) {
    const change = changes.get(nameOf(place.closest("form")));
    const isShown = elsewhere.delete(change);
    fill(place, isShown ? keyOf(change) : "", () => {
      if (!isShown) return [];
      const what = change.answer.words ? `“${change.answer.words}” is not saved. ` : "The undo is not saved. ";
      return [words(element("b", {}, what), problemOf(change)), row(waysOn(change, true))];
    });
  }
  fill(document.querySelector("#unsaved"), `${every.map(keyOf)} ${elsewhere.size}`, () => {
    if (!every.length) return [];
    const isOut = every.some((change) => change.state === "signed-out");
    const total = element("b", {}, every.length === 1 ? "1 change is not saved." : `${every.length} changes are not saved.`);
    const first = document.querySelector("[data-queue] .unsaved button");
    const head = element("li", {}, words(total, isOut ? " Your session has ended. They are kept until you sign in." : ""));
    if (isOut) head.append(link("Sign in", signInAddress()));
    else if (first) head.append(button("Show", () => first.focus()));
    if (!isOut && every.filter((change) => change.state !== "stale").length > 1) head.append(button("Retry all", retryAll));
    const rest = [...elsewhere].map((change) => element("li", {}, words(change.title, element("small", {}, problemOf(change))), row(waysOn(change, false))));
    return [head, ...rest];
  });
}

onChange(show);
onEveryPage(show);
