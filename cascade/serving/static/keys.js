// The keys of the coding screen. Its commands are letters, so it must tell them from typing.

import { $ } from "./common.js";
import * as search from "./search.js";
import * as sheet from "./sheet.js";

// Keys that follow each other faster than this may be a word.
const PAUSE_MILLISECONDS = 600;
// Any other run of keys is a word or a code, and goes to the search.
const COMMANDS = /^(?:[1-9]{0,3}(?:([pomz])\1*|[sx])?)$/i;
// These can be taken back if they turn out to start a word. The others wait for the pause.
const AT_ONCE = { p: () => sheet.makePrincipal(), o: sheet.nextPoa, m: sheet.nextMention };

// The keys since the last pause, and a way back to the sheet as it was before them.
let run = null;

/** Gives its keys. */
function dropRun() {
  const keys = run?.keys ?? "";
  clearTimeout(run?.timer);
  run = null;
  return keys;
}

function typeRun() {
  if (run?.restore) run.restore();
  search.begin(dropRun());
}

/** `actions` has decide(action), undo(), help(), and isBusy(). */
export function listen(actions) {
  const later = { s: () => actions.decide("skip"), x: () => actions.decide("reject"), z: actions.undo };
  const onANote = {
    Enter: () => actions.decide("code"),
    ArrowDown: () => sheet.move(1),
    ArrowUp: () => sheet.move(-1),
    ArrowRight: () => search.stepDown(),
    ArrowLeft: () => search.stepAside(),
    " ": () => sheet.toggle(),
    "/": () => search.begin(),
    "+": () => ($("#several").offsetParent && !$("#several").disabled ? $("#several").click() : search.begin()),
  };

  async function endRun() {
    for (const key of dropRun().toLowerCase()) await later[key]?.();
  }

  function onCharacter(key) {
    const hasNote = Boolean($(".desk"));
    clearTimeout(run?.timer);
    run ??= { keys: "", restore: hasNote && sheet.snapshot() };
    run.keys += key;
    if (hasNote && !(COMMANDS.test(run.keys) && $("#shortcuts").checked)) return typeRun();
    if (hasNote) (AT_ONCE[key.toLowerCase()] ?? (() => sheet.toggleNumber(key)))();
    const isUndo = /^z+$/i.test(run.keys) && $("#shortcuts").checked;
    run.timer = setTimeout(hasNote || isUndo ? endRun : dropRun, PAUSE_MILLISECONDS);
  }

  document.addEventListener("keydown", (event) => {
    const { key, target } = event;
    if (event.ctrlKey || event.metaKey || event.altKey || !key || key === "Shift") return;
    if (target.closest("dialog, #search, #coder, select")) return;
    // A key that is held down must not accept note after note.
    const isIgnored = actions.isBusy() || (event.repeat && !key.startsWith("Arrow"));
    const isWaiting = /[sxz]$/i.test(run?.keys ?? "");
    if (isWaiting && (key === "Escape" || key === "Backspace")) return dropRun();
    // An accent is a key of its own, and its letter must land in the box.
    if (key === "Dead" && $(".desk") && !isIgnored) return typeRun();
    if (/^[\p{L}\p{N}]$/u.test(key) || (isWaiting && key.length === 1)) {
      event.preventDefault();
      if (!isIgnored) onCharacter(key);
      return;
    }
    const isOwn = target.closest("a, button, #several") && (key === "Enter" || key === " ");
    const scrolls = target.closest(".text") && (key.startsWith("Arrow") || key === " ");
    const command = key === "?" ? actions.help : $(".desk") && !isOwn && !scrolls && onANote[key];
    if (!command) return;
    event.preventDefault();
    if (isIgnored) return;
    endRun();
    if (!actions.isBusy()) command();
  });
  // A command that is waiting was meant for the note as it is now.
  document.addEventListener("mousedown", endRun);
}
