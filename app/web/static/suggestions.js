// A field whose datalist is filled when its section is opened, and follows what is typed.

import { all, onEveryPage } from "./dom.js";

const PAUSE_MS = 200;

onEveryPage(() => {
  for (const field of all("input[data-suggests]")) {
    const section = field.closest("details");
    const fill = () => section.open && suggest(field);
    fill();
    section.addEventListener("toggle", fill);
    let timer;
    field.addEventListener("input", () => {
      clearTimeout(timer);
      timer = setTimeout(() => suggest(field), PAUSE_MS);
    });
  }
});

async function suggest(field) {
  const typed = field.value;
  const address = `${field.dataset.suggests}&${new URLSearchParams({ q: typed })}`;
  // Without an answer, the last suggestions stay.
  const answer = await fetch(address, { headers: { Accept: "application/json" }, redirect: "error" }).catch(() => null);
  const names = answer?.ok && (await answer.json().catch(() => null));
  if (names && field.value === typed) field.list.replaceChildren(...names.map((name) => new Option("", name)));
}
