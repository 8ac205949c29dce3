// The screen on which notes are pasted or uploaded.

import { $, $$, Refusal, call, coalesced, post, say } from "./common.js";

const stay = (event) => event.preventDefault();

/** Do a form's work, with its buttons off meanwhile, and any refusal in its status line. */
async function working(form, work) {
  const line = form.querySelector(":scope > [role=status]");
  const disable = (off) => form.querySelectorAll("button").forEach((button) => (button.disabled = off));
  disable(true);
  say(line);
  try {
    await work(line);
  } catch (error) {
    say(line, error.message, "bad");
  }
  disable(false);
}

function onSubmit(form, work) {
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    working(form, (line) => work(line, event.submitter?.value));
  });
}

// The server holds what is pasted in its memory. The browser's storage would put it on the disk.
const pasted = () => Object.fromEntries(new FormData($("#paste")));
const remember = coalesced(async () => {
  try {
    await post("/review/pasting", pasted());
    removeEventListener("beforeunload", stayForPasted);
  } catch {
    addEventListener("beforeunload", stayForPasted);
  }
});
const stayForPasted = (event) => stay(event);
$("#paste").addEventListener("input", remember);
call("/review/pasting")
  .then((response) => response.json())
  .then((fields) => Object.entries(fields).forEach(([name, value]) => ($("#paste").elements[name].value ||= value)))
  .catch((error) => say($("#paste-status"), error.message, "bad"));

onSubmit($("#paste"), async (_line, action) => {
  $("#preview").replaceChildren();
  await remember();
  const response = await post(`/review/${action}`, pasted());
  if (action === "paste") {
    location.assign(`/?note=${(await response.json()).note}`);
    return;
  }
  $("#preview").innerHTML = await response.text();
  $$("#preview .text mark").forEach((mark) => mark.classList.add("lit"));
  $("#preview").scrollIntoView({ block: "start" });
});

const wording = $("#upload").dataset;
const invitation = $("#file-name").textContent;

function send(route) {
  const fields = new FormData($("#upload"));
  const [file] = $("[type=file]").files;
  fields.delete("file");
  if (file.size > wording.megabytes * 1e6) throw new Refusal(wording.tooLarge);
  const headers = { "X-File-Name": encodeURIComponent(file.name) };
  return call(`/review/${route}?${new URLSearchParams(fields)}`, { method: "POST", headers, body: file });
}

/** Show how the file is read. Its controls are off meanwhile, so what is shown is what is added. */
function inspect(changed) {
  return working($("#upload"), async (line) => {
    const reading = send("inspect");
    say(line, wording.reading, "calm");
    $("#upload").inert = true;
    try {
      $("#understood").innerHTML = await (await reading).text();
    } finally {
      $("#upload").inert = false;
    }
    say(line);
    const same = $$("#understood [name]").find((each) => each.name === changed.name && each.value === changed.value);
    (same ?? $("#understood h3"))?.focus({ preventScroll: true });
    $("#understood > *").scrollIntoView({ block: changed.files ? "start" : "nearest" });
  });
}

$("#upload").addEventListener("change", ({ target }) => {
  $("#start").hidden = true;
  if (target.files) {
    $("#file-name").textContent = target.files[0]?.name ?? invitation;
    $("#understood").replaceChildren();
    if (!target.files.length) return;
  }
  inspect(target);
});

onSubmit($("#upload"), async (line) => {
  const bar = $("progress");
  bar.removeAttribute("value");
  bar.hidden = false;
  say(line, wording.reading, "calm");
  addEventListener("beforeunload", stay);
  try {
    await follow(await send("upload"), bar, line);
    $("#understood").replaceChildren();
    $("#upload").reset();
    $("#file-name").textContent = invitation;
    $("#start").hidden = false;
    $("#start a").focus();
  } finally {
    bar.hidden = true;
    removeEventListener("beforeunload", stay);
  }
});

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
      return;
    }
  }
}
