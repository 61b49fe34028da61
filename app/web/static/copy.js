// A button that copies a field's text. Where the browser forbids that, it shows the text, selected.

import { all, onEveryPage } from "./dom.js";

onEveryPage(() => {
  for (const button of all("button[data-copies]")) {
    const field = document.getElementById(button.dataset.copies);
    const answer = document.getElementById(`${field.id}-copied`);
    button.hidden = false;
    button.onclick = async () => {
      try {
        await navigator.clipboard.writeText(field.value);
        answer.textContent = "Copied.";
      } catch {
        field.closest("details").open = true;
        field.select();
        answer.textContent = "Selected below: copy it from there.";
      }
    };
  }
});
