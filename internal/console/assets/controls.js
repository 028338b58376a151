// Buttons and fields that act within the page.
"use strict";

async function copy(button) {
  const code = button.parentElement.querySelector("code");
  getSelection().selectAllChildren(code);
  // On plain http, or in a frame that is not allowed the clipboard, the selection must do.
  const copied = await navigator.clipboard?.writeText(code.textContent).then(() => true, () => false);
  button.textContent = copied ? "Copied" : "Selected";
  setTimeout(() => (button.textContent = "Copy"), 1500);
}

function openDialog(button) {
  const dialog = document.getElementById(button.dataset.opens);
  // A frame is as tall as its page, so its middle may be out of sight.
  if (framed) dialog.style.marginTop = `${Math.max(16, button.getBoundingClientRect().top - 160)}px`;
  dialog.showModal();
  reportHeight();
}

// Choosing an event type offers its example, but never over what was typed.
function fillExample(input) {
  const target = input.form.elements[input.dataset.fills];
  const options = [...input.list.options];
  const example = options.find((option) => option.value === input.value)?.dataset.example;
  if (example && (!target.value || options.some((option) => option.dataset.example === target.value))) target.value = example;
}

// Takes a suggestion as if it had been typed.
function takeSuggestion(button) {
  const field = button.form.elements[button.dataset.sets];
  field.value = button.value;
  field.dispatchEvent(new Event("input", { bubbles: true }));
}

addEventListener("click", ({ target }) => {
  if (target.matches("[data-copy]")) copy(target);
  if (target.matches("[data-opens]")) openDialog(target);
  if (target.matches("[data-sets]")) takeSuggestion(target);
  // A dialog's form fills it, so a click on the dialog itself is on its backdrop.
  if (target.matches("[data-close], dialog")) target.closest("dialog").close();
});

addEventListener("input", ({ target }) => {
  if (target.matches("[data-fills]")) fillExample(target);
});
