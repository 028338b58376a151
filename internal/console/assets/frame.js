// The portal's side of a frame. embed.js is the side of the page around it, the host.
"use strict";

const framed = window !== top;
const RENEWAL_MS = 5000;
let renewal, finishRenewal;

// Only the operator's origins can frame the portal, and no message holds a secret.
function tellHost(type, details) {
  if (framed) parent.postMessage({ type: `webhooks:${type}`, ...details }, "*");
}

function reportHeight() {
  const dialog = document.querySelector("dialog[open]")?.getBoundingClientRect();
  tellHost("height", { height: Math.ceil(Math.max(document.documentElement.getBoundingClientRect().height, dialog ? dialog.bottom + 16 : 0)) });
}

// Asks the host for a new link, and resolves to whether one came.
function renewToken() {
  renewal ??= new Promise((resolve) => {
    finishRenewal = resolve;
    setTimeout(resolve, RENEWAL_MS);
    tellHost("expired");
  }).then((link) => {
    const renewed = link && new URLSearchParams(link.split("#")[1]).get("token");
    renewal = null;
    if (!renewed) return false;
    token = renewed;
    remember(history.state);
    return true;
  });
  return renewal;
}

if (framed) {
  document.documentElement.classList.add("framed");
  new ResizeObserver(reportHeight).observe(document.documentElement);
  addEventListener("message", ({ source, data }) => {
    if (source !== parent) return;
    if (data?.type === "webhooks:hello") {
      document.documentElement.style.colorScheme = data.theme ?? "";
      reportHeight();
    }
    if (data?.type === "webhooks:link") finishRenewal?.(data.link);
  });
  tellHost("ready");
}
