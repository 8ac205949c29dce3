// The coding screen: one note at a time, with each change kept as it is made.

import { $, $$, call, coalesced, coder, post, randomToken, say } from "./common.js";
import { listen } from "./keys.js";
import * as search from "./search.js";
import * as sheet from "./sheet.js";

const HOLD_MILLISECONDS = 60_000;
const filter = new URLSearchParams(location.search);
const firstNote = filter.get("note");
filter.delete("note");
filter.delete("language");

let busy = false;
let seekingEvidence = false;
// It changes only when an undo has had its answer, so that a retry undoes no second decision.
let undoToken = randomToken();

const openNote = () => $(".desk")?.dataset.note;
const next = () => show(`/review/next?${filter}`);
const open = (note) => show(`/review/notes/${note}/open`);
const complain = (error) => say($("#status"), error.message, "bad");

/** One thing at a time: a key that is pressed meanwhile must not decide on an unseen note. */
async function act(work) {
  if (busy) return;
  $("#stage").ariaBusy = busy = true;
  try {
    await sendDraft();
    await work();
  } catch (error) {
    complain(error);
    if (error.status === 409 && !openNote()) await next().catch(complain);
  } finally {
    $("#stage").ariaBusy = busy = false;
  }
}

async function show(path, body) {
  $("#stage").innerHTML = await (await post(path, body)).text();
  $("#pending").textContent = $("#stage > *").dataset.pending;
  $("#stage h1").focus({ preventScroll: true });
  scrollTo(0, 0);
  // So that a reload, or the other language, comes back to this note.
  const address = new URLSearchParams([...filter, ...(openNote() ? [["note", openNote()]] : [])]);
  history.replaceState(null, "", address.size ? `/?${address}` : "/");
  address.set("language", $("#language").hreflang);
  $("#language").search = address;
  if (!openNote()) return;
  sheet.start();
  search.start();
  flagChecks();
  seekEvidence();
}

/** Where the note names no code, the model is asked why. That is slow, so it comes later. */
async function seekEvidence() {
  const text = $("[data-unmarked] .text");
  if (seekingEvidence || !text) return;
  seekingEvidence = true;
  try {
    text.innerHTML = await (await call(`/review/notes/${openNote()}/evidence`)).text();
    if (text.isConnected) sheet.light();
  } catch {
    // The note can be coded without it.
  }
  seekingEvidence = false;
  if (!text.isConnected) seekEvidence();
}

// Until the server has a change, it waits here. It has codes, and nothing of the note.
const draftKey = () => `draft of ${coder}`;

function keepDraft() {
  sessionStorage.setItem(draftKey(), JSON.stringify({ note: openNote(), sheet: sheet.entries() }));
  $("#changed").hidden = false;
  sendDraft();
}

const sendDraft = coalesced(async () => {
  const [key, written] = [draftKey(), sessionStorage.getItem(draftKey())];
  if (!written) return;
  const { note, ...draft } = JSON.parse(written);
  try {
    const checks = await (await post(`/review/notes/${note}/draft`, draft)).text();
    if (note === openNote()) $("#checks").innerHTML = checks;
    flagChecks();
  } catch (error) {
    complain(error);
    if (error.status !== 409) return;
  }
  if (sessionStorage.getItem(key) === written) sessionStorage.removeItem(key);
});

function flagChecks() {
  const codes = $$("#checks li").flatMap((check) => check.dataset.codes.split(" "));
  for (const row of $$("#sheet .entry")) row.classList.toggle("flagged", codes.includes(row.entry.code));
}

function decide(action) {
  return act(async () => {
    if (!openNote() || (action === "code" && !(await search.settle()))) return;
    await sendDraft();
    const { note, version } = $(".desk").dataset;
    const decision = { version, action, sheet: sheet.entries() };
    try {
      const { message } = await (await post(`/review/notes/${note}/decision`, decision)).json();
      sessionStorage.removeItem(draftKey());
      say($("#status"), message);
    } catch (error) {
      if (error.status !== 409) throw error;
      complain(error);
    }
    await next();
  });
}

function undo() {
  return act(async () => {
    await show("/review/undo", { token: undoToken }).catch((error) => {
      if (error.status === 409) undoToken = randomToken();
      throw error;
    });
    undoToken = randomToken();
    say($("#status"), $(".desk").dataset.said, "calm");
  });
}

function discard() {
  return act(async () => {
    await post(`/review/notes/${openNote()}/draft`, { sheet: null });
    await open(openNote());
  });
}

const help = () => $("#keys").showModal();
listen({ decide, undo, help, isBusy: () => busy });
addEventListener("sheetchange", keepDraft);
addEventListener("renamed", () => {
  if (openNote() && !$("#changed").hidden) keepDraft();
  hold();
});

$("#stage").addEventListener("click", ({ target, detail }) => {
  const action = target.closest("[data-action]")?.dataset.action;
  // A double click must not accept two notes.
  if (action && detail < 2) decide(action);
  if (target.id === "discard") discard();
  if (target.id === "several") $(".desk h1").focus();
});
$("#undo").addEventListener("click", undo);
$("#show-keys").addEventListener("click", help);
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
  sendDraft();
  post(`/review/notes/${openNote()}/hold`).catch((error) => error.status === 409 && complain(error));
}
setInterval(hold, HOLD_MILLISECONDS);
addEventListener("pageshow", hold);
addEventListener("pagehide", () => {
  if (openNote()) post(`/review/notes/${openNote()}/leave`, null, { keepalive: true }).catch(() => {});
});

act(() => (/^\d{1,18}$/.test(firstNote) ? open(firstNote) : next()));
