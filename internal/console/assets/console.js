"use strict";

const REFRESH_MS = 3000;
const address = document.body.dataset.address;

// A link's secret comes in the fragment, which no server sees. It leaves the
// address bar, and the history, before it is traded for a cookie.
function signInFromFragment() {
  const field = document.querySelector("[data-from-fragment]");
  const secret = field && new URLSearchParams(location.hash.slice(1)).get(field.name);
  if (!secret) return;
  history.replaceState(null, "", location.pathname);
  document.body.hidden = true;
  field.value = secret;
  field.form.submit();
}

// A refusal starts with the name of the field to mend.
function focusRefusedField() {
  const name = document.getElementById("refusal")?.textContent.match(/^\w+(?=[:[.])/)?.[0];
  const field = name && [...document.getElementsByName(name)].at(-1);
  if (!field) return;
  field.setAttribute("aria-invalid", "true");
  field.setAttribute("aria-describedby", "refusal");
  field.focus({ preventScroll: true });
}

// Unlike fetch and DOMParser, this makes a document without turning a string into markup.
function load(url) {
  return new Promise((resolve) => {
    const request = new XMLHttpRequest();
    request.open("GET", url);
    request.responseType = "document";
    request.timeout = 5 * REFRESH_MS;
    request.onloadend = () => resolve(request);
    request.send();
  });
}

function isInUse(region) {
  const selection = getSelection();
  return region.querySelector(":focus-visible, :active") || (!selection.isCollapsed && selection.containsNode(region, true));
}

async function refresh() {
  const answer = await load(address);
  if (answer.status === 200 && !answer.response.body.dataset.address) {
    location.replace(answer.responseURL); // the sign-in has ended
    return;
  }
  document.getElementById("stale").hidden = answer.status === 200;
  for (const region of document.querySelectorAll("[data-live]")) {
    const fresh = answer.status === 200 && answer.response.getElementById(region.id);
    if (fresh && !fresh.isEqualNode(region) && !isInUse(region)) region.replaceWith(fresh);
  }
}

async function keepLive() {
  // The first look comes sooner, since most changes take effect within it.
  for (let wait = REFRESH_MS / 3; ; wait = REFRESH_MS) {
    await new Promise((resolve) => setTimeout(resolve, wait));
    if (!document.hidden) await refresh();
  }
}

async function copy(button) {
  const code = button.parentElement.querySelector("code");
  getSelection().selectAllChildren(code);
  if (!navigator.clipboard) return; // on plain http, where the selection must do
  await navigator.clipboard.writeText(code.textContent);
  button.textContent = "Copied";
  setTimeout(() => (button.textContent = "Copy"), 1500);
}

// Choosing an event type offers its example, but never over what was typed.
function fillExample(input) {
  const target = input.form.elements[input.dataset.fills];
  const example = [...input.list.options].find((option) => option.value === input.value)?.dataset.example;
  if (example && ["", target.defaultValue].includes(target.value)) target.value = target.defaultValue = example;
}

addEventListener("click", ({ target }) => {
  if (target.matches("[data-copy]")) copy(target);
  if (target.matches("[data-close]")) target.closest("[popover]").hidePopover();
});

addEventListener("input", ({ target }) => {
  if (target.matches("[data-fills]")) fillExample(target);
});

// A double click must not publish, or subscribe, twice.
addEventListener("submit", (event) => {
  const form = event.target;
  if (form.ariaBusy) event.preventDefault();
  form.ariaBusy = "true";
});
addEventListener("pageshow", () => {
  for (const form of document.forms) form.ariaBusy = null;
});

addEventListener("hashchange", signInFromFragment);
signInFromFragment();
focusRefusedField();
// On a phone, a row of tabs may be wider than the screen.
for (const tab of document.querySelectorAll("nav [aria-current=page]")) tab.parentElement.scrollLeft = tab.offsetLeft - innerWidth / 2;
// A reload then gets the page, in place of repeating a form or its notice.
if (address) history.replaceState(null, "", address + location.hash);
if (document.querySelector("[data-live]")) keepLive();
