// What every page of the dashboard runs. Each can be read, and its forms sent, without it.

import "./copy.js";
import { all, onEveryPage } from "./dom.js";
import { fillIn } from "./drafts.js";
import "./filters.js";
import "./keys.js";
import "./live.js";
import "./suggestions.js";
import { changes, discardAll, resume } from "./outbox.js";
import { send } from "./page.js";
import { decide } from "./queue.js";
import "./uploads.js";

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (form.dataset.confirm && !confirm(form.dataset.confirm)) {
    event.preventDefault();
  } else if (form.hasAttribute("data-sends")) {
    event.preventDefault();
    (form.closest("[data-queue]") ? decide : send)(form, event.submitter);
  } else if (form.getAttribute("action")?.endsWith("/sign-out")) {
    // The next person at this browser must not find them.
    if (!discardAll(() => confirm("Some changes are not saved yet. Sign out, and discard them?"))) event.preventDefault();
  }
});

// The first click of two changes the page, so the second would land on another button.
let lastPress = null;
document.addEventListener("click", (event) => {
  if (!event.detail) return;
  const isNear = lastPress && Math.hypot(event.clientX - lastPress.clientX, event.clientY - lastPress.clientY) < 10;
  if (isNear && (event.detail > 1 || event.timeStamp - lastPress.timeStamp < 300)) {
    event.preventDefault();
    event.stopPropagation();
  } else {
    lastPress = event.target.closest("[data-sends] button") && event;
  }
}, { capture: true });

onEveryPage(() => {
  for (const frame of all("iframe.mail")) {
    const fit = () => (frame.height = (frame.contentDocument?.body?.scrollHeight ?? 0) + 4);
    frame.addEventListener("load", fit);
    fit();
  }
});

// A page that the browser has kept for Back would show what was stored then.
addEventListener("pageshow", (event) => event.persisted && location.reload());

resume();
fillIn([...changes.values()].flatMap((change) => change.typed ?? []));
