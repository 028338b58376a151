// Loads pages and sends forms. The scripts of a page share one scope.
"use strict";

const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
const root = document.documentElement.dataset.root;

// A framed portal may get no cookies, so it sends its link's token with each request,
// and must load every page itself. Its history entries hold the token and the page's address.
let token = history.state?.token;

// Unlike fetch and DOMParser, this makes a document without turning a string into markup.
function send(url, fields, responseType) {
  return new Promise((resolve) => {
    const request = new XMLHttpRequest();
    request.open(fields ? "POST" : "GET", url);
    request.setRequestHeader("Accept", "text/html");
    request.setRequestHeader("X-Time-Zone", zone);
    if (token) request.setRequestHeader("Authorization", `Bearer ${token}`);
    request.responseType = responseType;
    request.timeout = fields ? 90_000 : 15_000; // a test may take a minute
    request.onloadend = () => resolve(request);
    request.send(fields);
  });
}

async function load(url, fields, responseType = "document") {
  const answer = await send(url, fields, responseType);
  const turnedAway = answer.status === 401 && answer.responseURL === new URL(url, location).href;
  return turnedAway && token && (await renewToken()) ? send(url, fields, responseType) : answer;
}

// A proxy's error page, or no answer at all, is not one of ours.
function pageOf(answer) {
  return answer.response?.getElementById("main") ? answer.response : null;
}

// Puts the page's own address in the history, so that a reload repeats no form and no notice.
function remember(state, method = "replaceState") {
  const address = document.body.dataset.address ?? history.state?.address;
  const url = token || !document.body.dataset.address ? undefined : address + location.hash;
  history[method]({ ...state, token, address }, "", url);
}

function settle(state, method) {
  remember(state, method);
  dispatchEvent(new Event("pagechange"));
}

function show(page, method) {
  document.title = page.title;
  document.body.replaceWith(page.body);
  settle(method ? {} : history.state, method);
}

// With no method, the history entry stays as it is.
async function go(url, method) {
  const page = pageOf(await load(url));
  if (!page) return announce("stale");
  show(page, method);
  if (method) moveToTop();
}

function moveToTop() {
  document.getElementById("main").focus({ preventScroll: true });
  scrollTo(0, 0);
  tellHost("navigated");
}

// Shows one of the layout's status lines, or none.
function announce(id) {
  for (const line of document.querySelectorAll("#status > *")) line.hidden = line.id !== id;
}

async function download(link) {
  const answer = await load(link.href, null, "blob");
  if (answer.status !== 200) return announce("stale");
  Object.assign(document.createElement("a"), { href: URL.createObjectURL(answer.response), download: link.download }).click();
}

// A link's secret comes in the fragment, which no server sees. It leaves the
// address bar, and the history, before it is used.
function signInFromFragment() {
  const fragment = new URLSearchParams(location.hash.slice(1));
  const field = document.querySelector("[data-from-fragment]");
  const secret = fragment.get(framed ? "token" : field?.name);
  if (!secret) return false;
  history.replaceState(null, "", location.pathname + location.search);
  document.body.hidden = true;
  if (framed) {
    token = secret;
    history.replaceState({ token, address: `${root}/portal` }, "");
    return false;
  }
  field.value = secret;
  field.form.submit();
  return true;
}

async function start() {
  if (signInFromFragment()) return;
  const { address, zone: shownZone } = document.body.dataset;
  if (token && history.state) await go(history.state.address);
  else if (address && shownZone !== zone) await go(document.body.dataset.refresh);
  else settle(history.state);
  document.body.hidden = false;
}

addEventListener("click", (event) => {
  const link = event.target.closest("a[href]");
  if (!token || !link || link.target || link.origin !== location.origin) return;
  event.preventDefault();
  if (link.getAttribute("href").startsWith("#")) document.querySelector(link.hash).focus();
  else if (link.download) download(link);
  else go(link.href, "pushState");
});

addEventListener("popstate", ({ state }) => {
  if (state?.address && state.address !== document.body.dataset.address) go(state.address);
});
addEventListener("hashchange", () => /^#(token|link)=/.test(location.hash) && start());
addEventListener("DOMContentLoaded", start);

// Pages that the browser loads itself learn the zone from a cookie.
if (window === top) document.cookie = `time_zone=${zone}; path=${root}/; max-age=31536000; samesite=lax`;
