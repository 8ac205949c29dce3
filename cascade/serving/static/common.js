// What every screen's script shares. All wording comes from the server, in the person's language.

export const $ = (selector) => document.querySelector(selector);
export const $$ = (selector) => [...document.querySelectorAll(selector)];

export class Refusal extends Error {
  constructor(message, status, particulars = {}) {
    super(message);
    this.status = status;
    this.particulars = particulars;
  }
}

/** The response, or a Refusal whose message is for the person. */
export async function call(path, options = {}) {
  const { offline } = document.body.dataset;
  const response = await fetch(path, options).catch(() => {
    throw new Refusal(offline, 0);
  });
  if (response.ok) return response;
  // The session has ended, and the same address now shows the sign-in form.
  if (response.status === 401) location.reload();
  const answer = await response.json().catch(() => ({ detail: response.statusText }));
  throw new Refusal(answer.detail || offline, response.status, answer);
}

export function post(path, body) {
  const headers = { "Content-Type": "application/json" };
  return call(path, { method: "POST", headers, body: JSON.stringify(body) });
}

/** `tone` is good, bad or calm. With no message, the line is cleared. */
export function say(line, message = "", tone = "good") {
  line.textContent = message;
  line.className = message ? `notice ${tone}` : "";
}

/** Light the evidence for these diagnoses, and no other. */
export function light(keys) {
  for (const mark of $$(".text mark")) {
    mark.classList.toggle("lit", keys.some((key) => mark.dataset.for.includes(key)));
  }
}

$("#coder")?.addEventListener("change", async ({ target }) => {
  // The open note is claimed under the old name.
  const note = $(".desk")?.dataset.note;
  if (note) await post(`/review/notes/${note}/leave`).catch(() => {});
  const name = encodeURIComponent(target.value.trim());
  document.cookie = `cascade_coder=${name}; path=/; max-age=31536000; samesite=strict`;
  if (note) location.reload();
});
