// Sends forms without leaving the page, so that a failure loses nothing that was typed.
"use strict";

const TYPING_PAUSE_MS = 250;
let typingTimer, latestPreview;

function fieldsOf(form, submitter) {
  return new URLSearchParams(new FormData(form, submitter));
}

async function submit(form, submitter) {
  const action = new URL(submitter?.getAttribute("formaction") ?? form.getAttribute("action"), location);
  const fields = fieldsOf(form, submitter);
  if (form.method === "get") return go(`${action.pathname}?${fields}`, "pushState");

  const answer = await load(action, fields);
  const page = pageOf(answer);
  const movedOn = answer.responseURL && answer.responseURL !== action.href;
  if (!page || (!movedOn && page.getElementById("unsaved"))) return sayUnsaved(form, page?.getElementById("unsaved"));
  clearTimeout(typingTimer);
  remember({});
  show(page, page.body.dataset.address === document.body.dataset.address ? "replaceState" : "pushState");
  moveToTop();
  if (answer.status >= 400) keepDraft();
  focusMistake();
}

function sayUnsaved(form, banner) {
  document.getElementById("unsaved")?.remove();
  banner ??= Object.assign(document.getElementById("unanswered").content.firstElementChild.cloneNode(true), { id: "unsaved" });
  if (form.matches("[data-draft], dialog form")) form.append(banner);
  else document.getElementById("main").prepend(banner);
  banner.focus();
}

function focusMistake() {
  const fields = [...document.querySelectorAll(".mistake")].map((mistake) => {
    const field = [...document.getElementsByName(mistake.dataset.field)].at(-1);
    field.setAttribute("aria-invalid", "true");
    field.setAttribute("aria-describedby", mistake.id);
    field.closest("details")?.setAttribute("open", "");
    return field;
  });
  (fields[0] ?? document.getElementById("refusal"))?.focus();
}

// What was typed stays with the history entry, for Back and for a reload. Browsers
// write their history to disk, so secrets are left out.
function draftFields() {
  return [...document.querySelectorAll("[data-draft] [name]:not([data-secret], [name=form_token])")];
}

const isTicked = (field) => field.type === "checkbox" || field.type === "radio";
const slotOf = (field) => (isTicked(field) ? `${field.name}=${field.value}` : field.name);

function keepDraft() {
  const draft = draftFields().map((field) => [slotOf(field), isTicked(field) ? field.checked : field.value]);
  if (draft.length) remember({ draft: Object.fromEntries(draft) });
}

function restoreDraft() {
  const draft = history.state?.draft;
  const form = document.querySelector("[data-draft]");
  if (!draft || !form) return;
  for (const field of draftFields()) {
    const property = isTicked(field) ? "checked" : "value";
    field[property] = draft[slotOf(field)] ?? field[property];
  }
  document.getElementById("restored").hidden = false;
}

// Shows what a form would do, in its parts that are marked data-previewed. Only the latest answer counts.
async function preview(form) {
  if (!form?.dataset.preview) return;
  const fields = fieldsOf(form);
  for (const secret of form.querySelectorAll("[data-secret]")) fields.delete(secret.name);
  const request = (latestPreview = load(form.dataset.preview, fields));
  const page = pageOf(await request);
  if (request !== latestPreview || !form.isConnected) return;
  for (const region of form.querySelectorAll("[data-previewed]")) {
    const wanted = page?.getElementById(region.id);
    if (wanted) morph(region, wanted);
  }
  announce(page?.querySelector("[data-previewed]") ? null : "stale");
}

addEventListener("submit", async (event) => {
  const form = event.target;
  // Half a date would be sent as none. The server finds every other mistake.
  const unfinished = [...form.elements].find((field) => field.validity.badInput && field.checkVisibility());
  const native = form.matches("[data-native]") || (form.method === "get" && !token);
  if (native && !unfinished) return;
  event.preventDefault();
  if (unfinished) return void unfinished.reportValidity();
  if (form.ariaBusy) return; // a double click must not publish, or subscribe, twice
  form.ariaBusy = "true";
  await submit(form, event.submitter);
  form.ariaBusy = null;
});

addEventListener("input", ({ target }) => {
  clearTimeout(typingTimer);
  if (!target.form?.matches("[data-draft], [data-preview]")) return;
  target.form.querySelector("#preview")?.setAttribute("aria-busy", "true");
  typingTimer = setTimeout(() => {
    keepDraft();
    preview(target.form);
  }, TYPING_PAUSE_MS);
});
addEventListener("change", ({ target }) => target.form?.matches("[data-draft]") && keepDraft());

addEventListener("pagechange", () => {
  restoreDraft();
  preview(document.querySelector("[data-preview]"));
});

// A page that the browser kept for Back has its fields as they were left.
addEventListener("pageshow", ({ persisted }) => {
  if (!persisted) return;
  for (const form of document.querySelectorAll("form[role=search]")) form.reset();
  restoreDraft();
});
