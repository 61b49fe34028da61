// A list's filters.

import { all, onEveryPage } from "./dom.js";

onEveryPage(() => {
  for (const field of all("select[data-submits]")) field.addEventListener("change", () => field.form.requestSubmit());
  for (const form of all("form.filters")) {
    form.addEventListener("formdata", ({ formData }) => {
      for (const [name, value] of [...formData]) if (!value) formData.delete(name);
    });
  }
  // After Back, a browser would fill in the values that led away from this page.
  for (const form of all("form")) if (form.method === "get") form.autocomplete = "off";
});
