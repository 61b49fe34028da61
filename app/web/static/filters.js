// A list's filters.

import { all, onEveryPage } from "./dom.js";

const queries = () => all("form").filter((form) => form.method === "get");

onEveryPage(() => {
  for (const field of all("select[data-submits]")) field.addEventListener("change", () => field.form.requestSubmit());
  for (const form of all("form.filters")) {
    form.addEventListener("formdata", ({ formData }) => {
      for (const [name, value] of [...formData]) if (!value) formData.delete(name);
    });
  }
  // After Back, a browser would fill in the values that led away from this page.
  for (const form of queries()) form.autocomplete = "off";
});

// So does a page that it has kept whole.
addEventListener("pageshow", ({ persisted }) => {
  if (persisted) for (const form of queries()) form.reset();
});
