// The box in which a coder finds a code, or steps down from one to those below it.

import { $, call, say } from "./common.js";
import * as sheet from "./sheet.js";

// The row in whose place a finer code, or one beside it, is being chosen.
let replaced = null;
// Whether the list is of the codes just below the one in the box.
let isStepping = false;
let searching = Promise.resolve();

const field = () => $("#search");
const highlighted = () => $("#results:not([hidden]) [aria-selected=true]");

export function start() {
  replaced = null;
  field().addEventListener("input", onInput);
  field().addEventListener("focus", () => field().value && onInput());
  field().addEventListener("keydown", onKey);
  field().addEventListener("blur", () => {
    showResults(false);
    // The coder did not type that code, and so is not asking for it.
    if (isStepping) [field().value, replaced, isStepping] = ["", null, false];
  });
  // Not on click, which would come after the field's blur has closed the list.
  $("#results").addEventListener("mousedown", (event) => {
    event.preventDefault();
    const option = event.target.closest("li");
    if (event.target.closest(".finer")) searching = below(option.dataset.code);
    else pick(option);
  });
  $("#sheet").addEventListener("click", ({ target }) => {
    if (target.closest(".finer")) stepDown(target.closest(".entry"));
  });
}

/** Go to the box, with the letters that were typed outside it. */
export function begin(typed = "") {
  field().focus();
  field().value += typed;
  onInput();
}

export function stepDown(row = sheet.currentRow()) {
  if (row?.querySelector(".finer")) replace(row, row.entry.code);
}

export function stepAside(row = sheet.currentRow()) {
  if (row?.entry.code?.includes(".")) replace(row, parentOf(row.entry.code));
}

// The X of T36.0X5 only fills a place.
const parentOf = (code) => code.slice(0, -1).replace(/\.?X*$/, "");

function replace(row, parent) {
  field().value = "";
  field().focus();
  replaced = row;
  searching = below(parent);
}

/** A whole code that was typed and not picked is added. Whether nothing is left in the box. */
export async function settle() {
  if (!field().value.trim()) return true;
  field().focus();
  await searching;
  pick($("#results:not([hidden]) [data-exact]"));
  if (!field().value) return true;
  say($("#status"), field().dataset.unpicked, "bad");
  return false;
}

function onInput() {
  // What is not of that row's category is a further code, and takes nothing's place.
  if (replaced && !field().value.toUpperCase().startsWith(replaced.entry.code.slice(0, 3))) replaced = null;
  isStepping = false;
  searching = list({ q: field().value });
}

function below(code) {
  field().value = code;
  isStepping = true;
  return list({ below: code });
}

async function list(query) {
  const [box, typed] = [field(), field().value];
  if (!typed.trim()) return showResults(false);
  try {
    const html = await (await call(`/review/catalogue?${new URLSearchParams(query)}`)).text();
    if (box.value !== typed || box !== document.activeElement) return;
    $("#results").innerHTML = html;
    showResults(true);
    highlight($("#results").firstElementChild);
  } catch (error) {
    showResults(false);
    say($("#status"), error.message, "bad");
  }
}

function showResults(open) {
  if (!$("#results")) return;
  $("#results").hidden = !open;
  field().setAttribute("aria-expanded", open);
  if (!open) field().removeAttribute("aria-activedescendant");
}

function highlight(option) {
  if (!option) return;
  highlighted()?.setAttribute("aria-selected", false);
  if (!option.ariaDisabled) option.setAttribute("aria-selected", true);
  field().setAttribute("aria-activedescendant", option.id);
  option.scrollIntoView({ block: "nearest" });
}

const KEYS = {
  ArrowDown: () => highlight(highlighted()?.nextElementSibling ?? $("#result-wrong + li")),
  ArrowUp: () => highlight(highlighted()?.previousElementSibling),
  ArrowRight: () => highlighted()?.querySelector(".finer") && below(highlighted().dataset.code),
  ArrowLeft: () => field().value.includes(".") && below(parentOf(field().value)),
  Enter: () => pick(highlighted()),
};

function onKey(event) {
  if (event.key === "Escape") {
    [field().value, replaced] = ["", null];
    return $(".desk h1").focus();
  }
  const isInside = field().selectionStart < field().value.length;
  const movesCaret = (event.key === "ArrowRight" && isInside) || (event.key === "ArrowLeft" && !isStepping);
  if (!KEYS[event.key] || movesCaret || event.isComposing) return;
  event.preventDefault();
  // A quick typist presses the next key before the results of the last one are in.
  searching = searching.then(KEYS[event.key]);
}

function pick(option) {
  const row = option?.querySelector("template")?.content.firstElementChild.cloneNode(true);
  if (!row) return;
  field().value = "";
  sheet.add(row, replaced);
  replaced = null;
}
