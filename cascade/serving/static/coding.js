// The coding screen: one note at a time, from the keyboard.

import * as choices from "./choices.js";
import { $, call, post, say } from "./common.js";

const HOLD_MILLISECONDS = 60_000;
const filter = new URLSearchParams(location.search);
const firstNote = filter.get("note");
filter.delete("note");
filter.delete("language");

let busy = false;
let seekingEvidence = false;

const openNote = () => $(".desk")?.dataset.note;
const next = () => show(`/review/next?${filter}`);

/** One thing at a time: a key that is pressed meanwhile must not decide on an unseen note. */
async function act(work) {
  if (busy) return;
  busy = true;
  $("#stage").ariaBusy = true;
  try {
    await work();
  } catch (error) {
    say($("#status"), error.message, "bad");
    if (error.status === 409 && !openNote()) await next().catch(() => {});
  } finally {
    busy = false;
    $("#stage").ariaBusy = false;
  }
}

async function show(path) {
  $("#stage").innerHTML = await (await post(path)).text();
  $("#pending").textContent = $("#stage > *").dataset.pending;
  $("#stage h1").focus({ preventScroll: true });
  scrollTo(0, 0);
  if (openNote()) {
    choices.start();
    seekEvidence();
  }
}

/** It is slow, so it comes after the note, and only for the one that is open by then. */
async function seekEvidence() {
  const text = $(".text");
  if (seekingEvidence || !text) return;
  seekingEvidence = true;
  try {
    text.innerHTML = await (await call(`/review/notes/${openNote()}/evidence`)).text();
    if (text.isConnected) choices.refresh();
  } catch {
    // The note can be coded without it.
  }
  seekingEvidence = false;
  if (!text.isConnected) seekEvidence();
}

function decide(action) {
  return act(async () => {
    const { note, version } = $(".desk").dataset;
    const decision = { version, action, diagnoses: choices.chosen() };
    try {
      const { message } = await (await post(`/review/notes/${note}/decision`, decision)).json();
      say($("#status"), message);
    } catch (error) {
      if (error.status !== 409) throw error;
      say($("#status"), error.message, "bad");
    }
    await next();
  });
}

function undo() {
  return act(async () => {
    await show("/review/undo");
    say($("#status"), $("#undo").dataset.done, "calm");
  });
}

const ANYWHERE = { z: undo, "?": () => $("#keys").showModal() };
const ON_A_NOTE = {
  x: () => decide("reject"),
  s: () => decide("skip"),
  b: () => $("#search").focus(),
  "/": () => $("#search").focus(),
  "+": () => $("#several").click(),
};

function commandFor({ key, target }) {
  const isDeciding = openNote() && !target.closest(".text");
  if (key === "Enter") return openNote() && !target.closest("a, button") && (() => decide("code"));
  if (key === "ArrowDown") return isDeciding && (() => choices.move(1));
  if (key === "ArrowUp") return isDeciding && (() => choices.move(-1));
  if (!$("#shortcuts").checked) return null;
  if (/^[1-9]$/.test(key)) return openNote() && (() => choices.tick(Number(key)));
  return ANYWHERE[key.toLowerCase()] ?? (openNote() && ON_A_NOTE[key.toLowerCase()]);
}

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || !event.key) return;
  if (event.target.closest("dialog, #search, #coder")) return;
  const command = commandFor(event);
  if (!command) return;
  event.preventDefault();
  // A key that is held down must not accept note after note.
  if (!event.repeat || event.key.startsWith("Arrow")) command();
});

$("#stage").addEventListener("click", ({ target, detail }) => {
  const action = target.closest("[data-action]")?.dataset.action;
  // Nor must a double click.
  if (action && detail < 2) decide(action);
});
$("#undo").addEventListener("click", undo);
$("#show-keys").addEventListener("click", ANYWHERE["?"]);
$("#keys").addEventListener("close", () => $("#stage h1")?.focus());

function useShortcuts(on) {
  $("#shortcuts").checked = on;
  document.body.classList.toggle("no-shortcuts", !on);
  localStorage.setItem("shortcuts", on);
}
$("#shortcuts").addEventListener("change", ({ target }) => useShortcuts(target.checked));
useShortcuts(localStorage.getItem("shortcuts") !== "false");

function hold() {
  if (!openNote() || busy) return;
  post(`/review/notes/${openNote()}/hold`).catch((error) => {
    if (error.status === 409) say($("#status"), error.message, "bad");
  });
}
setInterval(hold, HOLD_MILLISECONDS);
addEventListener("pageshow", hold);
addEventListener("pagehide", () => {
  if (openNote()) navigator.sendBeacon(`/review/notes/${openNote()}/leave`);
});

history.replaceState(null, "", filter.size ? `/?${filter}` : "/");
act(() => (/^\d+$/.test(firstNote) ? show(`/review/notes/${firstNote}/open`) : next()));
