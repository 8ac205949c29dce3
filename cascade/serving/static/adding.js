// The screen on which notes are pasted or uploaded.

import { $, $$, Refusal, call, light, post, say } from "./common.js";

/** Handle a form, with its buttons off meanwhile, and any refusal in its status line. */
function onSubmit(form, work) {
  const line = form.querySelector("[role=status]");
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    const buttons = form.querySelectorAll("button");
    buttons.forEach((button) => (button.disabled = true));
    say(line);
    try {
      await work(new FormData(form), line, event.submitter?.value);
    } catch (error) {
      say(line, error.message, "bad");
    }
    buttons.forEach((button) => (button.disabled = false));
  });
}

onSubmit($("#paste"), async (fields, _line, action) => {
  $("#preview").replaceChildren();
  const response = await post(`/review/${action}`, Object.fromEntries(fields));
  if (action === "paste") {
    location.assign(`/?note=${(await response.json()).note}`);
    return;
  }
  $("#preview").innerHTML = await response.text();
  light($$("#preview [data-key]").map((row) => row.dataset.key));
  $("#preview").scrollIntoView({ block: "nearest" });
});

const wording = $("#upload").dataset;
const stay = (event) => event.preventDefault();

onSubmit($("#upload"), async (fields, line) => {
  const file = fields.get("file");
  fields.delete("file");
  if (file.size > wording.megabytes * 1e6) throw new Refusal(wording.tooLarge);
  const bar = $("progress");
  bar.removeAttribute("value");
  bar.hidden = false;
  $("#start").hidden = true;
  explain({});
  say(line, wording.reading, "calm");
  addEventListener("beforeunload", stay);
  try {
    const address = `/review/upload?${new URLSearchParams(fields)}`;
    const response = await call(address, { method: "POST", body: file }).catch((error) => {
      explain(error.particulars);
      throw error;
    });
    await follow(response, bar, line);
    $("#start").hidden = false;
    $("#start a").focus();
  } finally {
    bar.hidden = true;
    removeEventListener("beforeunload", stay);
  }
});

/** Show what the file's reader said, and go to the field that would help. */
function explain({ cause = "", field }) {
  $("#cause").textContent = cause;
  if (!field) return;
  $("details").open = true;
  $("#upload").elements[field].focus();
}

/** The answer is a line of JSON for each step. If the last says nothing of finishing, it broke. */
async function follow(response, bar, line) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (;;) {
    const { value, done } = await reader.read().catch(() => ({ done: true }));
    if (done) throw new Refusal(wording.cut);
    const lines = (rest + value).split("\n");
    rest = lines.pop();
    if (!lines.length) continue;
    const step = JSON.parse(lines.at(-1));
    bar.value = step.share;
    say(line, step.message, step.finished ? "good" : "calm");
    if (step.finished) {
      $("#pending").textContent = step.pending;
      explain(step);
      return;
    }
  }
}

const invitation = $("#file-name").textContent;
$("[type=file]").addEventListener("change", ({ target }) => {
  $("#file-name").textContent = target.files[0]?.name ?? invitation;
});
