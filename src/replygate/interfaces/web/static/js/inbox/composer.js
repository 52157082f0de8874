import { on, onRender } from "../events.js";
import { forgetTyped, keepTyped, readTyped } from "./typed.js";

const TIME_TO_NOTICE = 1500;
const restored = new WeakSet();
let shown = {};

const fieldsOf = (form) => [...form.querySelectorAll("textarea, .addressing input, [name=kept_file]")];
const isBox = (field) => field.type === "checkbox";
const isChanged = (field) => (isBox(field) ? field.checked !== field.defaultChecked : field.value !== field.defaultValue);
const keyOf = (form) => `${form.closest("[data-store]").dataset.store}.${form.dataset.keep}`;
const replyForm = () => document.getElementById("reply-form");
const currentRevision = () => document.getElementById("composer").dataset.revision;
const chosenNames = () => [...document.getElementById("files").files].map((file) => file.name);
const filesKey = () => `${keyOf(replyForm())}.files`;
const lostNames = () => (readTyped(filesKey())?.values ?? []).filter((name) => !chosenNames().includes(name));

function fit(area) {
  const scroller = [".exchange", ".thread-body"].map((name) => area.closest(name)).find((each) => each.scrollTop);
  const top = scroller?.scrollTop;
  area.style.height = "0";
  area.style.height = `${area.scrollHeight}px`;
  if (scroller) scroller.scrollTop = top;
}

/** The text keeps the revision that it was written against, so that the server refuses it on a changed thread. */
function keep(form) {
  const fields = fieldsOf(form);
  if (!fields.some(isChanged)) return forgetTyped(keyOf(form));
  const kept = [...fields, form.elements.revision].filter(Boolean);
  const entries = kept.map((field) => (isBox(field) ? [field.id, field.checked] : [field.name, field.value]));
  keepTyped(keyOf(form), Object.fromEntries(entries));
}

function restore(form) {
  for (const [name, value] of Object.entries(readTyped(keyOf(form))?.values ?? {})) {
    const field = form.elements[name];
    if (field) field[isBox(field) ? "checked" : "value"] = value;
  }
  restored.add(form);
  fit(form.querySelector("textarea"));
  if (form !== replyForm()) return;
  document.getElementById("stale").hidden = form.elements.revision.value === currentRevision();
  showFiles();
}

function reset(form) {
  forgetTyped(keyOf(form));
  forgetTyped(`${keyOf(form)}.files`);
  form.reset();
  if (form === replyForm()) form.elements.revision.value = currentRevision();
  restore(form);
}

function showFiles() {
  const chips = [...document.getElementById("files").files].map((file, index) => {
    const button = Object.assign(document.createElement("button"), { type: "button", className: "file", value: index });
    button.append(Object.assign(document.createElement("bdi"), { className: "truncate", textContent: file.name }), "×");
    button.setAttribute("aria-label", `Remove ${file.name}`);
    const item = document.createElement("li");
    item.append(button);
    return item;
  });
  document.getElementById("chosen-files").replaceChildren(...chips);
  document.getElementById("lost-files").hidden = !lostNames().length;
  document.querySelector("#lost-files [data-names]").textContent = lostNames().join(", ");
}

/** Only the names outlast a reload, so that it can say what is missing. */
function setFiles(files, lost = lostNames()) {
  keepTyped(filesKey(), [...new Set([...lost, ...files.map((file) => file.name)])]);
  const transfer = new DataTransfer();
  for (const file of files) transfer.items.add(file);
  document.getElementById("files").files = transfer.files;
  showFiles();
  document.querySelector("#chosen-files button")?.scrollIntoView({ block: "center" });
}

function showTab(tab) {
  for (const each of tab.parentElement.children) {
    each.setAttribute("aria-selected", each === tab);
    document.getElementById(each.getAttribute("aria-controls")).hidden = each !== tab;
  }
  const area = document.querySelector(`#${tab.getAttribute("aria-controls")} textarea`);
  fit(area);
  return area;
}

function openTab(tab) {
  showTab(tab).focus();
}

onRender(() => {
  for (const form of document.querySelectorAll("[data-keep]")) if (!restored.has(form)) restore(form);
  const composer = document.querySelector("#composer[data-revision]");
  if (composer === shown.composer) return;
  const store = composer?.closest("[data-store]").dataset.store;
  shown = { composer, store, rewrittenAt: store && store === shown.store ? Date.now() : 0 };
  if (composer?.querySelector("#note textarea").value) showTab(document.getElementById("tab-note"));
});

on("input", "[data-keep]", (form) => {
  keep(form);
  fit(form.querySelector("textarea"));
});
addEventListener("resize", () => document.querySelectorAll("[data-keep] textarea").forEach(fit));
on("accepted", "[data-keep]", reset);
on("accepted", "#note form", () => showTab(document.querySelector(".composer [role=tab]")));
on("accepted", "[data-replaces]", () => reset(replyForm()));
on("click", ".composer [role=tab]", openTab);
on("click", "[data-drop-typed]", () => reset(replyForm()));

on("click", "[data-keep-typed]", () => {
  replyForm().elements.revision.value = currentRevision();
  keep(replyForm());
  restore(replyForm());
});

on("click", "[data-clear-reply]", () => {
  replyForm().elements.body.value = "";
  keep(replyForm());
  openTab(document.getElementById("tab-reply"));
});

// A draft that was rewritten under the operator's eyes is not the one that their finger was about to approve.
on("click", "#send[data-key]", (_, event) => {
  if (Date.now() - shown.rewrittenAt < TIME_TO_NOTICE) event.preventDefault();
});

on("click", "[data-forget-files]", () => setFiles([...document.getElementById("files").files], []));

on("submit", "#reply-form", (_, event) => {
  const isSending = !event.submitter?.hasAttribute("formaction");
  if (isSending && lostNames().length && !confirm(`Send without ${lostNames().join(", ")}?`)) event.preventDefault();
});

on("submit", "[data-replaces]", (_, event) => {
  if (readTyped(keyOf(replyForm())) && !confirm("Replace the text that you typed?")) event.preventDefault();
});

// Choosing files again adds to those that are there.
on("click", "#files", (input) => (shown.files = [...input.files]));
on("change", "#files", (input) => setFiles([...(shown.files?.splice(0) ?? []), ...input.files]));
on("click", "#chosen-files button", (button) => {
  setFiles([...document.getElementById("files").files].filter((_, index) => index !== Number(button.value)));
});
