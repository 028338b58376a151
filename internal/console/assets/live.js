// Keeps the parts of a page that are marked data-live up to date.
"use strict";

const REFRESH_MS = 3000;
const CONTROLS = "a, button, summary, pre";
let pointer, refreshTimer;

// Changes a node to match another. What is the same stays, and so keeps its focus and its scroll position.
function morph(node, wanted) {
  if (node.isEqualNode(wanted)) return;
  if (node.nodeType !== Node.ELEMENT_NODE) return void (node.nodeValue = wanted.nodeValue);
  for (const name of new Set([...node.getAttributeNames(), ...wanted.getAttributeNames()])) {
    if (name === "open") continue; // the reader's choice
    if (wanted.hasAttribute(name)) node.setAttribute(name, wanted.getAttribute(name));
    else node.removeAttribute(name);
  }
  let next = node.firstChild;
  for (const child of wanted.childNodes) {
    let match = next;
    while (child.id && match && match.id !== child.id) match = match.nextSibling;
    if (match?.nodeName !== child.nodeName || match.id !== child.id) {
      node.insertBefore(child.cloneNode(true), next);
      continue;
    }
    removeSiblings(next, match);
    morph(match, child);
    next = match.nextSibling;
  }
  removeSiblings(next, null);
}

function removeSiblings(first, end) {
  while (first !== end) {
    const next = first.nextSibling;
    first.remove();
    first = next;
  }
}

// Tells controls apart by what they do.
function purposeOf(control) {
  return control && (control.getAttribute("href") ?? control.getAttribute("formaction") ?? control.nodeName + control.textContent);
}

function underPointer() {
  return pointer && purposeOf(document.elementFromPoint(pointer.x, pointer.y)?.closest(CONTROLS));
}

// Reports whether the reader has selected text in the region, or has the focus on a control that would go.
function wouldDisturb([region, wanted]) {
  const selection = getSelection();
  const focused = purposeOf(region.querySelector(":focus-visible"));
  const loses = focused && ![...wanted.querySelectorAll(CONTROLS)].some((control) => purposeOf(control) === focused);
  return loses || (!selection.isCollapsed && selection.containsNode(region, true));
}

// Applies a page's changes, unless they get in the reader's way. Reports whether it did.
function update(page, regardless) {
  const changes = [...document.querySelectorAll("[data-live]")]
    .map((region) => [region, page.getElementById(region.id)])
    .filter(([region, wanted]) => wanted && !wanted.isEqualNode(region));
  if (!regardless && changes.some(wouldDisturb)) return false;
  const undo = changes.map(([region]) => [region, region.cloneNode(true)]);
  const pointedAt = underPointer();
  for (const [region, wanted] of changes) morph(region, wanted);
  if (regardless || !pointedAt || [pointedAt, undefined].includes(underPointer())) return true;
  for (const [region, old] of undo) morph(region, old);
  return false;
}

async function refresh(regardless) {
  const body = document.body;
  const answer = await load(body.dataset.refresh);
  if (body !== document.body) return;
  if (answer.status === 200 && pageOf(answer)) {
    if (!answer.response.querySelector("#notice > *")) body.dataset.refresh = answer.response.body.dataset.refresh;
    announce(update(answer.response, regardless) ? null : "held");
  } else if ([401, 404].includes(answer.status) && pageOf(answer)) {
    show(answer.response); // the sign-in has ended, or what the page showed is gone
  } else {
    announce("stale");
  }
}

// The first look comes sooner, since most changes take effect within it.
function keepLive(wait = REFRESH_MS / 3) {
  clearTimeout(refreshTimer);
  if (!document.querySelector("[data-live]:not(#notice)")) return;
  const body = document.body;
  refreshTimer = setTimeout(async () => {
    if (!document.hidden) await refresh();
    if (body === document.body) keepLive(REFRESH_MS);
  }, wait);
}

addEventListener("pagechange", () => keepLive());
addEventListener("pageshow", ({ persisted }) => persisted && keepLive(0));
addEventListener("pointermove", ({ x, y, pointerType }) => (pointer = pointerType === "touch" ? null : { x, y }));
addEventListener("pointerout", ({ relatedTarget }) => relatedTarget || (pointer = null));
addEventListener("click", ({ target }) => target.matches("[data-update]") && refresh(true));
