// A queue's items. What each shows follows from the outbox alone, so keys can be pressed at any speed.

import { all, focusItem, onEveryPage, say } from "./dom.js";
import { nameOf } from "./drafts.js";
import { changes, isUnsaved, onChange, submit } from "./outbox.js";

let countsAsked = 0;
let countsTimer;
let lastItem;

const items = () => all("[data-queue] form").map((form) => ({ form, item: form.closest("[data-item]"), change: changes.get(nameOf(form)) }));

/** The answer that an item shows: its latest, unless the server has turned that down. */
const answerOf = (change) => (["refused", "stale"].includes(change?.state) ? change.before : change?.answer) ?? {};

function show() {
  const shown = items();
  const settled = new Map(shown.filter(({ change }) => answerOf(change).settles).map(({ change }) => [change.action, change]));
  for (const { form, item, change } of shown) {
    const own = answerOf(change).words;
    const other = !own && settled.get(form.getAttribute("action"));
    item.classList.toggle("decided", Boolean(own || other));
    item.classList.toggle("settled", Boolean(other));
    item.dataset.state = change?.state ?? "";
    form.querySelector(".result b").textContent = other ? `Settled: ${answerOf(other).words.replace(/^./, (c) => c.toLowerCase())}` : (own ?? "");
    form.querySelector(".result small").textContent = own ? ({ sending: "Saving…", saved: "Saved" }[change.state] ?? "") : "";
  }
}

export function decide(form, button) {
  const item = form.closest("[data-item]");
  const answer = { words: button.dataset.done, settles: "settles" in button.dataset };
  const before = answerOf(changes.get(nameOf(form)));
  const title = `“${answer.words ?? "Undo"}” on ${form.querySelector("[data-title]").textContent}`;
  submit(form, button, { form: nameOf(form), isInQueue: true, answer, before, title });
  const waiting = all("[data-item]:not(.decided)");
  const next = waiting.find((other) => item.compareDocumentPosition(other) & Node.DOCUMENT_POSITION_FOLLOWING);
  focusItem(answer.words ? (next ?? waiting[0] ?? item) : item);
}

/** Undoes the decision on `item`, or else the latest. */
export function undo(item) {
  const decided = items().filter(({ change }) => answerOf(change).words).sort((a, b) => b.change.at - a.change.at || b.change.step - a.change.step);
  (decided.find((each) => each.item === item) ?? decided[0])?.form.querySelector(".result button").click();
}

/** The queues' lengths, and a page view that has seen every decision so far. Null without an answer. */
export async function standing() {
  const address = document.querySelector("[data-lengths]")?.dataset.lengths;
  const options = { headers: { Accept: "application/json" }, signal: AbortSignal.timeout(20_000) };
  return address ? fetch(address, options).then((response) => (response.ok ? response.json() : null)).catch(() => null) : null;
}

async function count() {
  const asked = ++countsAsked;
  const now = await standing();
  if (!now || asked !== countsAsked) return;
  for (const each of all("[data-count]")) each.textContent = now.waiting[each.dataset.count].replace(/^0$/, "");
  for (const each of all("[data-length]")) each.textContent = now.waiting[each.dataset.length];
}

onChange((change) => {
  if (!change.isInQueue) return;
  show();
  if (change.state === "sending") return;
  const isAllWell = ![...changes.values()].some(isUnsaved);
  say(change.state === "saved" && isAllWell ? `${change.answer.words ?? "Undone"}.` : "");
  clearTimeout(countsTimer);
  countsTimer = setTimeout(count, 150);
});

/** The item that had the focus on the page before, or the next of that page that is still here. */
function sameItem() {
  for (let old = lastItem; old?.querySelector("form"); old = old.nextElementSibling) {
    const same = items().find(({ form }) => nameOf(form) === nameOf(old.querySelector("form")));
    if (same) return same.item;
  }
}

document.addEventListener("focusin", ({ target }) => (lastItem = target.closest("[data-queue] [data-item]") ?? lastItem));

onEveryPage(() => {
  show();
  const first = document.querySelector("[data-queue] [data-item]");
  if (lastItem && document.activeElement === document.body) focusItem(sameItem() ?? first);
  else if (!lastItem && !location.hash) first?.focus({ preventScroll: true });
});
