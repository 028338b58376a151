// For a page that frames the portal in <iframe data-webhooks src="the portal_url">.
// It sizes the frame, gives it data-theme, and renews its link with a POST to data-renew.
(() => {
  "use strict";

  const frames = () => [...document.querySelectorAll("iframe[data-webhooks]")];
  const originOf = (frame) => new URL(frame.src, location).origin;

  // The frame may not have loaded yet, and the greeting holds no secret.
  function greet(frame) {
    frame.contentWindow.postMessage({ type: "webhooks:hello", theme: frame.dataset.theme }, "*");
  }

  async function newLink(frame) {
    const answer = frame.dataset.renew && (await fetch(frame.dataset.renew, { method: "POST" }));
    return answer?.ok ? (await answer.json()).portal_url : null;
  }

  addEventListener("message", async ({ source, origin, data }) => {
    const frame = frames().find((frame) => frame.contentWindow === source && originOf(frame) === origin);
    switch (frame && data?.type) {
      case "webhooks:ready":
        greet(frame);
        break;
      case "webhooks:height":
        frame.style.boxSizing = "content-box";
        frame.style.height = `${data.height}px`;
        break;
      case "webhooks:navigated":
        if (frame.getBoundingClientRect().top < 0) frame.scrollIntoView();
        break;
      case "webhooks:expired":
        source.postMessage({ type: "webhooks:link", link: await newLink(frame).catch(() => null) }, origin);
    }
  });
  frames().forEach(greet);
})();
