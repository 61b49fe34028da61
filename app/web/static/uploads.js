// Uploads. The file is the request's whole body, so the server can refuse a large one before it has come.

import { all, onEveryPage } from "./dom.js";
import { follow } from "./live.js";

function upload(form, file) {
  return new Promise((finish) => {
    const status = form.querySelector("[role=status]");
    const bar = form.querySelector("progress");
    const end = (words) => {
      status.textContent = `${file.name} ${words}`;
      bar.hidden = true;
      follow(true).then(finish);
    };
    if (file.size > Number(form.dataset.limit)) return end(`is over the limit of ${form.dataset.limit / 2 ** 20} MB.`);
    const request = new XMLHttpRequest();
    request.open("POST", `${form.getAttribute("action")}?${new URLSearchParams({ name: file.name })}`);
    request.responseType = "json";
    request.setRequestHeader("Accept", "application/json");
    request.setRequestHeader("Content-Type", "application/octet-stream");
    request.setRequestHeader("X-CSRF-Token", form.elements.csrf.value);
    request.upload.onprogress = (sent) => (bar.value = sent.loaded / sent.total);
    request.onerror = () => end("was not sent: the connection broke.");
    request.onload = () => end(request.status === 202 ? "has arrived." : `was refused. ${request.response?.detail ?? ""}`);
    status.textContent = `Sending ${file.name}…`;
    bar.hidden = false;
    request.send(file);
  });
}

function prepare(form) {
  const send = async (files) => {
    for (const file of [...files]) await upload(form, file);
    form.reset();
  };
  form.elements.file.addEventListener("change", (event) => send(event.target.files));
  for (const name of ["dragover", "dragleave", "drop"]) {
    form.addEventListener(name, (event) => {
      event.preventDefault();
      form.classList.toggle("over", name === "dragover");
      if (name === "drop") send(event.dataTransfer.files);
    });
  }
}

onEveryPage(() => all("form.drop").forEach(prepare));
