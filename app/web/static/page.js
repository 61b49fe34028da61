// Forms outside the queues. The server answers each with a page, which takes this one's place.

import { all, say } from "./dom.js";
import { fillIn, forget, nameOf, refocus, typedIn } from "./drafts.js";
import { changes, discard, onChange, pageOf, submit } from "./outbox.js";
import { address, viewerOf } from "./server.js";

const PARTS = ["main", ".sidebar", "#refusal"];
const PAUSE = 5_000;
const savedBefore = new WeakMap();
let savedSoFar = 0;
let pagesAsked = 0;

const formOf = (change) => all("form[data-sends]").find((form) => change.form.startsWith(nameOf(form)));
const isBusy = () => [...changes.values()].some((change) => change.state === "sending" && !change.isInQueue);

export function send(form, button) {
  // Each value of a field with `data-each` is a change of its own.
  const own = { form: nameOf(form) + (form.querySelector("[data-each]")?.value ?? ""), typed: typedIn(form) };
  const earlier = changes.get(own.form);
  if (earlier?.state === "sending" && String(earlier.typed) === String(own.typed)) return;
  const label = button?.getAttribute("aria-label") ?? button?.textContent.trim() ?? "Save";
  submit(form, button, { ...own, title: `“${label}” on ${document.querySelector("h1").textContent.trim()}` });
}

function replaceWith(page) {
  pagesAsked += 1;
  const focused = document.activeElement;
  const opened = all("details[open] > summary").map((summary) => summary.textContent);
  const place = all("main form:not(.deciding)").indexOf(focused.closest("form"));
  for (const part of PARTS) document.querySelector(part)?.replaceWith(page.querySelector(part) ?? "");
  for (const summary of all("main summary")) if (opened.includes(summary.textContent)) summary.parentElement.open = true;
  // The form, not its button: that may now be an Undo, under a key that is still held.
  const forms = all("main form");
  const form = forms[Math.min(place, forms.length - 1)];
  form?.setAttribute("tabindex", "-1");
  form?.focus({ preventScroll: true });
  fillIn();
  refocus(focused);
  document.dispatchEvent(new Event("replaced"));
  const answer = document.querySelector("main :is([aria-invalid=true], [role=alert], [data-answer])");
  for (let fold = answer; (fold = fold?.parentElement.closest("details")); ) fold.open = true;
  answer?.scrollIntoView({ block: "center" });
  answer?.focus({ preventScroll: true });
}

/** Shows what is stored, as soon as the server can say. */
async function refresh(asked = ++pagesAsked) {
  if (asked !== pagesAsked) return;
  const saved = [...changes.values()].filter((change) => change.state === "saved");
  const page = await fetch(location.href).then((response) => response.status < 500 && pageOf(response)).catch(() => null);
  if (asked !== pagesAsked) return;
  if (!page) return void setTimeout(refresh, PAUSE, asked);
  if (page.address || !viewerOf(page)) return location.reload();
  for (const change of saved) if (changes.get(change.form) === change) changes.delete(change.form);
  replaceWith(page);
}

onChange((change, page) => {
  const isGivenUp = change.state === "discarded" && !change.quietly;
  if (isGivenUp || change.state === "saved") forget(change.typed);
  if (isGivenUp) refresh();
  if (change.isInQueue) return;
  const form = formOf(change);
  if (change.state === "sending") form?.setAttribute("aria-busy", "true");
  else form?.removeAttribute("aria-busy");
  say(isBusy() ? "Saving…" : "");
  if (change.state === "sending") savedBefore.set(change, savedSoFar);
  if (change.state === "saved") savedSoFar += 1;
  if (change.state === "refused" && page?.querySelector("main form")) {
    // The next answer would take the message away, so it then stays among what is not saved.
    if (!isBusy()) discard(change, { quietly: true });
    replaceWith(page);
  } else if (change.state === "saved" && page?.address && page.address.pathname !== location.pathname) {
    location.assign(page.address);
  } else if (change.state === "saved" && page) {
    if (page.address && page.address.search !== location.search) {
      history.replaceState(null, "", page.address);
      scrollTo(0, 0);
    }
    replaceWith(page);
    // Of answers that crossed, the last may have been written first. But a new secret is shown only once.
    if (savedSoFar > savedBefore.get(change) + 1 && !document.querySelector("input[data-answer]")) refresh();
  } else if (change.state === "saved" && change.on === address()) {
    refresh();
  }
});
