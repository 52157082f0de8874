/** The behaviour of the settings forms, all of it driven by data attributes. */
import { on } from "./events.js";

let lastText;
let isSaving = false;

const wouldLoseChanges = () => !isSaving && document.querySelector("[data-unsaved]:not([hidden])");

/** data-when="mode=a,b" shows a part only for those values. One that holds a fault always shows. */
function showRelevantParts() {
  for (const part of document.querySelectorAll("[data-when]")) {
    const [name, values] = part.dataset.when.split("=");
    const value = new FormData(part.closest("form")).get(name);
    part.hidden = !values.split(",").includes(value) && !part.querySelector(".error");
  }
}

function noteChange(form) {
  if (!form.elements.is_unsaved) return;
  isSaving = false;
  form.elements.is_unsaved.value = "yes";
  form.querySelector("[data-unsaved]").hidden = false;
}

function reveal(element) {
  for (let part = element; (part = part.parentElement.closest("details, [data-when]")); ) {
    if (part.matches("details")) part.open = true;
    else part.hidden = false;
  }
}

function drawAttention() {
  const faults = document.querySelectorAll(".field > .error");
  const [fault] = faults;
  faults.forEach(reveal);
  const target = fault?.parentElement.querySelector("input, select, textarea") ?? document.querySelector("[data-attention]");
  target?.focus({ preventScroll: true });
  (fault ?? target)?.scrollIntoView({ block: fault ? "center" : "nearest" });
}

function chooseOwnTimezone(select) {
  const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
  if ([...select.options].some((option) => option.value === zone)) select.value = zone;
}

function showMomentLocally(input) {
  const moment = new Date(input.form.elements[input.dataset.moment].value);
  if (moment.getTime()) input.value = new Date(moment - moment.getTimezoneOffset() * 60_000).toISOString().slice(0, 16);
}

on("input", "form", (form) => {
  showRelevantParts();
  noteChange(form);
});

on("input", "[data-moment]", (input) => {
  input.form.elements[input.dataset.moment].value = input.value && new Date(input.value).toISOString();
});

on("input", "[data-filter]", (input) => {
  for (const row of document.getElementById(input.dataset.filter).children) {
    row.hidden = !row.textContent.toLowerCase().includes(input.value.trim().toLowerCase());
  }
});

on("submit", "form[method=post]", (form, event) => {
  if (form.querySelector("[aria-busy]")) return event.preventDefault();
  isSaving = Boolean(form.elements.is_unsaved || form.closest("dialog"));
  // The page may then stay, and its button with it.
  if (wouldLoseChanges() || form.matches("[data-download]")) return;
  const button = event.submitter?.matches(".button") ? event.submitter : form.querySelector(".button.primary");
  button?.setAttribute("aria-busy", "true");
  button?.prepend(Object.assign(document.createElement("span"), { className: "spinner" }));
});

on("click", "[data-fill-model], [data-fill-text]", (button) => {
  const fills = [...button.attributes].filter(({ name }) => name.startsWith("data-fill-"));
  const fields = fills.map(({ name, value }) => Object.assign(button.form.elements[name.slice("data-fill-".length)], { value }));
  if (button.dataset.hint) document.getElementById("hint").textContent = button.dataset.hint;
  fields[0].focus();
  noteChange(button.form);
});

on("focusin", "textarea", (textarea) => (lastText = textarea));
on("click", "[data-insert]", (button) => {
  const texts = [...button.form.querySelectorAll(`textarea[name=${button.dataset.into}]`)];
  const text = texts.includes(lastText) ? lastText : texts[0];
  text.setRangeText(button.dataset.insert, text.selectionStart, text.selectionEnd, "end");
  text.focus();
  noteChange(button.form);
});

on("click", "[data-add-language]", (button) => {
  const rows = [...button.closest("[data-languages]").querySelectorAll(".language-row")];
  const used = rows.map((row) => row.querySelector("select").value);
  const row = rows[0].cloneNode(true);
  Object.assign(row.querySelector("textarea"), { value: "", placeholder: "" });
  row.querySelector("select").value = ["en", "de", "fr", "es", "nl", "it", "pt"].find((code) => !used.includes(code)) ?? "pl";
  rows.at(-1).after(row);
  row.querySelector("select").focus();
});

on("click", "[data-remove-language]", (button) => {
  const row = button.closest(".language-row");
  noteChange(button.form);
  if (row.parentElement.querySelectorAll(".language-row").length > 1) row.remove();
  else row.querySelector("textarea").value = "";
});

on("click", "[data-add-row]", (button) => {
  const blank = button.closest("[data-rows]").querySelector("template");
  blank.before(blank.content.cloneNode(true));
  blank.previousElementSibling.querySelector("input").focus();
});

on("click", "[data-remove-row]", (button) => {
  noteChange(button.form);
  button.closest("[data-rows]").querySelector("[data-add-row]").focus();
  button.closest(".rows-row").remove();
});

// The browser refuses to submit in silence when it cannot show the field that it objects to.
document.addEventListener("invalid", ({ target }) => reveal(target), true);
addEventListener("beforeunload", (event) => wouldLoseChanges() && event.preventDefault());
addEventListener("pageshow", () => {
  isSaving = false;
  showRelevantParts();
  for (const button of document.querySelectorAll(".button[aria-busy]")) {
    button.removeAttribute("aria-busy");
    button.querySelector(".spinner").remove();
  }
});

document.querySelectorAll("[data-own-timezone]").forEach(chooseOwnTimezone);
document.querySelectorAll("[data-moment]").forEach(showMomentLocally);
document.querySelector(".settings-nav [aria-current]")?.scrollIntoView({ block: "nearest" });
showRelevantParts();
drawAttention();
