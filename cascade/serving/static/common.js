// What every screen's script shares. All wording comes from the server, in the person's language.

export const $ = (selector) => document.querySelector(selector);
export const $$ = (selector) => [...document.querySelectorAll(selector)];
export const randomToken = () => crypto.getRandomValues(new Uint32Array(3)).join("-");

// A duplicated tab gets a copy of sessionStorage. So the id lies there only between two pages.
const tab = sessionStorage.getItem("tab") ?? randomToken();
sessionStorage.removeItem("tab");
addEventListener("pagehide", () => sessionStorage.setItem("tab", tab));
addEventListener("pageshow", () => sessionStorage.removeItem("tab"));

const nameField = $("input#coder");
if (nameField) nameField.value = sessionStorage.getItem("coder") ?? nameField.value;
/** Who works in this tab, whoever has given their name or signed in at another since. */
export let coder = nameField?.value ?? $("#coder").textContent;
if (nameField) sessionStorage.setItem("coder", coder);

nameField?.addEventListener("change", () => {
  coder = nameField.value = nameField.value.trim() || coder;
  sessionStorage.setItem("coder", coder);
  document.cookie = `cascade_coder=${encodeURIComponent(coder)}; path=/; max-age=31536000; samesite=strict`;
  dispatchEvent(new Event("renamed"));
});

export class Refusal extends Error {
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

/** The response, or a Refusal whose message is for the person. It outlasts an ended session. */
export async function call(path, options = {}) {
  const { offline } = document.body.dataset;
  const headers = { ...options.headers, "X-Tab": tab, "X-Coder": encodeURIComponent(coder) };
  const response = await fetch(path, { ...options, headers }).catch(() => {
    throw new Refusal(offline, 0);
  });
  if (response.ok) return response;
  const mayAsk = response.status === 401 && !options.keepalive;
  if (mayAsk && (await signInAgain())) return call(path, options);
  const answer = await response.json().catch(() => ({}));
  throw new Refusal(answer.detail || offline, response.status);
}

export function post(path, body, options = {}) {
  const headers = { "Content-Type": "application/json" };
  return call(path, { method: "POST", headers, body: JSON.stringify(body), ...options });
}

/** A function that runs `work`, or else runs it once more when the run in progress has ended. */
export function coalesced(work) {
  let running = Promise.resolve();
  let isWaiting = false;
  return () => {
    if (isWaiting) return running;
    isWaiting = true;
    return (running = running.then(() => ((isWaiting = false), work())));
  };
}

/** `tone` is good, bad or calm. With no message, the line is cleared. */
export function say(line, message = "", tone = "good") {
  line.textContent = message;
  line.className = message ? `notice ${tone}` : "";
  if (message) line.scrollIntoView({ block: "nearest" });
}

/** Whether the person has signed in again, without leaving the page. */
function signInAgain() {
  const dialog = $("#again");
  if (!dialog) return false;
  if (!dialog.open) {
    dialog.returnValue = "";
    dialog.showModal();
  }
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => resolve(dialog.returnValue === "in"), { once: true });
  });
}

$("#again form")?.addEventListener("submit", async (event) => {
  event.preventDefault();
  const options = { method: "POST", body: new URLSearchParams(new FormData(event.target)), redirect: "manual" };
  const response = await fetch("/login", options).catch(() => null);
  event.target.elements.password.value = "";
  if (response?.type === "opaqueredirect") {
    say($("#again [role=status]"));
    return $("#again").close("in");
  }
  const page = new DOMParser().parseFromString((await response?.text()) ?? "", "text/html");
  const problem = page.querySelector("[role=alert]")?.textContent;
  say($("#again [role=status]"), problem ?? document.body.dataset.offline, "bad");
});
