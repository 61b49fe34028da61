// Forms outside the queues. The server answers each with a page, which takes this one's place.

import { all, say } from "./dom.js";
import { changes, discard, onChange, pageOf, submit } from "./outbox.js";
import { address, viewerOf } from "./server.js";

const PARTS = ["main", ".sidebar", "#refusal"];
let sentSinceQuiet = 0;

const formOf = (name) => document.querySelector(`[name=form][value="${CSS.escape(name)}"]`)?.form;
const isBusy = () => [...changes.values()].some((change) => change.state === "sending" && !change.isInQueue);

export function send(form, button) {
  if (form.hasAttribute("aria-busy")) return;
  const label = button?.getAttribute("aria-label") ?? button?.textContent.trim() ?? "Save";
  sentSinceQuiet += 1;
  submit(form, button, { title: `“${label}” on ${document.querySelector("h1").textContent.trim()}` });
}

function replaceWith(page) {
  const opened = all("details[open] > summary").map((summary) => summary.textContent);
  const place = all("main form").indexOf(document.activeElement.closest("form"));
  for (const part of PARTS) document.querySelector(part)?.replaceWith(page.querySelector(part) ?? "");
  for (const summary of all("main summary")) if (opened.includes(summary.textContent)) summary.parentElement.open = true;
  // The form, not its button: that may now be an Undo, under a key that is still held.
  const forms = all("main form");
  const form = forms[Math.min(place, forms.length - 1)];
  form?.setAttribute("tabindex", "-1");
  form?.focus({ preventScroll: true });
  document.dispatchEvent(new Event("replaced"));
  const answer = document.querySelector("main :is([aria-invalid=true], [role=alert], [data-answer])");
  for (let fold = answer; (fold = fold?.parentElement.closest("details")); ) fold.open = true;
  answer?.scrollIntoView({ block: "center" });
  answer?.focus({ preventScroll: true });
}

/** Shows what is stored now. */
export async function refresh() {
  for (const change of changes.values()) if (change.state === "saved") changes.delete(change.form);
  const page = await fetch(location.href).then(pageOf, () => null);
  if (page && !page.address && viewerOf(page)) replaceWith(page);
  else location.reload();
}

onChange((change, page) => {
  if (change.state === "discarded" && !change.quietly) refresh();
  if (change.isInQueue) return;
  const form = formOf(change.form);
  if (change.state === "sending") form?.setAttribute("aria-busy", "true");
  else form?.removeAttribute("aria-busy");
  say(isBusy() ? "Saving…" : "");
  if (change.state === "refused" && page?.querySelector("main form")) {
    discard(change, { quietly: true });
    replaceWith(page);
  } else if (change.state === "saved" && page?.address && page.address.pathname !== location.pathname) {
    location.assign(page.address);
  } else if (change.state === "saved" && page) {
    if (page.address && page.address.search !== location.search) {
      history.replaceState(null, "", page.address);
      scrollTo(0, 0);
    }
    replaceWith(page);
    // Of answers that crossed, the last may have been written first.
    if (sentSinceQuiet > 1 && !isBusy()) refresh();
  } else if (change.state === "saved" && change.on === address()) {
    refresh();
  }
  if (!isBusy()) sentSinceQuiet = 0;
});
