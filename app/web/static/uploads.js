// Uploads. The file is the request's whole body, so the server can refuse a large one before it has come.

import { onEveryPage } from "./dom.js";
import { fetchPage, follow, signInLink } from "./live.js";
import { reasonIn } from "./server.js";

const AT_ONCE = 3;
const PATIENCE = 60_000;
const BUTTONS = { waiting: ["cancel"], sending: ["cancel"], arrived: ["dismiss"], failed: ["again", "dismiss"], unfit: ["dismiss"] };

// The lines outlast the page around them, which a form's answer may replace.
const list = Object.assign(document.createElement("ul"), { className: "card list sending", ariaLabel: "Files sent from this page" });
const uploads = new Set();
let form;

const inState = (...states) => [...uploads].filter((upload) => states.includes(upload.state));

function show(upload, state, ...words) {
  const { line } = upload;
  const hadFocus = line.contains(document.activeElement);
  upload.state = line.dataset.state = state;
  line.querySelector("[role=status]").replaceChildren(...words);
  line.querySelector("progress").hidden = state !== "sending";
  for (const button of line.querySelectorAll("button")) button.hidden = !BUTTONS[state].includes(button.name);
  // Not the next button: a second press of the key would undo the first.
  if (hadFocus) line.focus();
}

/** Sends the file once. Gives the request when it is answered, or else why it is not. */
function post(upload) {
  return new Promise((finish) => {
    const request = new XMLHttpRequest();
    let timer;
    const end = (result) => {
      clearTimeout(timer);
      finish(result);
      request.abort();
    };
    const wait = () => {
      clearTimeout(timer);
      timer = setTimeout(() => end({ isHung: true }), PATIENCE);
    };
    upload.stop.signal.onabort = () => end({});
    request.open("POST", `${form.getAttribute("action")}?${new URLSearchParams({ name: upload.file.name })}`);
    request.setRequestHeader("Accept", "application/json");
    request.setRequestHeader("Content-Type", "application/octet-stream");
    request.setRequestHeader("X-CSRF-Token", form.elements.csrf.value);
    request.upload.onprogress = (sent) => {
      upload.line.querySelector("progress").value = sent.loaded / (sent.total || 1);
      wait();
    };
    request.onerror = () => end({});
    request.onload = () => end({ status: request.status, text: request.responseText });
    wait();
    request.send(upload.file);
  });
}

function signInAgain() {
  // In this tab it would lose the files.
  const link = Object.assign(signInLink("Sign in in a new tab"), { target: "_blank" });
  return ["Not sent: you are not signed in any more. ", link, ", then send it again."];
}

function whyNot({ status, text, isHung }) {
  if (isHung) return `No answer for ${PATIENCE / 1000} seconds. It may have arrived; sending it again does no harm.`;
  if (!status) return "The connection broke. It may have arrived; sending it again does no harm.";
  const reason = reasonIn(text);
  if (reason) return `Refused. ${reason}`;
  if (status === 413) return "Refused as too large by a proxy in front of Triagebox. Pack or split the file, or have the proxy's limit raised.";
  return `A proxy in front of Triagebox answered with ${status < 400 ? "a page of its own" : `error ${status}`}. Sending it again does no harm.`;
}

const isReadable = (file) => file.slice(0, 1).arrayBuffer().then(() => true, () => false);

/** The state that one try ends in, and its words. */
async function attempt(upload) {
  const { signal } = upload.stop;
  const token = form.elements.csrf.value;
  const answer = await post(upload);
  if (answer.status === 202 && answer.text.startsWith("{")) {
    return ["arrived", !JSON.parse(answer.text).is_new ? "Has arrived. You had sent it before, so it is listed once." : "Has arrived. What became of it is listed below."];
  }
  if (answer.status === 401) return ["failed", ...signInAgain()];
  if (!signal.aborted && !answer.isHung && [undefined, 403].includes(answer.status)) {
    if (!(await isReadable(upload.file))) return ["unfit", "Not sent: it is a folder, or has been moved or changed. Pack it, or choose it again."];
    // A refusal that comes while the file is still going out may look like a broken connection.
    const { page, signedOut } = await fetchPage();
    if (signedOut) return ["failed", ...signInAgain()];
    form.elements.csrf.value = page?.querySelector("form.drop").elements.csrf.value ?? token;
    if (form.elements.csrf.value !== token && !signal.aborted) return attempt(upload);
  }
  return ["failed", signal.aborted ? "Cancelled. If all of it had gone out, it is listed below." : whyNot(answer)];
}

function sendNext() {
  for (const upload of inState("waiting").slice(0, AT_ONCE - inState("sending").length)) {
    upload.stop = new AbortController();
    upload.line.querySelector("progress").value = 0;
    show(upload, "sending", "Sending…");
    attempt(upload).then((outcome) => {
      show(upload, ...outcome);
      sendNext();
      follow(true);
    });
  }
}

function queue(upload) {
  const limit = Number(form.dataset.limit);
  if (!upload.file.size) return show(upload, "unfit", "Not sent: it is empty, or a folder.");
  if (upload.file.size > limit) return show(upload, "unfit", `Not sent: it is over the limit of ${limit / 2 ** 20} MB. Pack it or split it.`);
  show(upload, "waiting", "Waiting…");
  sendNext();
}

const PRESSES = {
  again: queue,
  cancel: (upload) => (upload.state === "sending" ? upload.stop.abort() : show(upload, "failed", "Cancelled.")),
  dismiss(upload) {
    (upload.line.nextElementSibling ?? upload.line.previousElementSibling ?? form.elements.file).focus();
    uploads.delete(upload);
    upload.line.remove();
  },
};

function add(files) {
  for (const file of files) {
    const line = document.querySelector("#sending").content.firstElementChild.cloneNode(true);
    const upload = { file, line };
    line.tabIndex = -1;
    line.querySelector(".title").textContent = file.name;
    // The second click of a double click would land on the button that has taken the first one's place.
    line.onclick = (event) => event.detail < 2 && PRESSES[event.target.name]?.(upload);
    uploads.add(upload);
    list.append(line);
    queue(upload);
  }
  form.reset();
}

function prepare() {
  const found = document.querySelector("form.drop");
  if (!found || found === form) return;
  form = found;
  form.after(list);
  form.elements.file.addEventListener("change", (event) => add([...event.target.files]));
  for (const name of ["dragover", "dragleave", "drop"]) {
    form.addEventListener(name, (event) => {
      event.preventDefault();
      form.classList.toggle("over", name === "dragover");
      if (name === "drop") add([...event.dataTransfer.files]);
    });
  }
}

onEveryPage(prepare);
addEventListener("beforeunload", (event) => {
  if (inState("waiting", "sending").length) event.preventDefault();
});
