// The sheet: the rows that a coder ticks, each in its part of the record, and their mentions.

import { $, $$ } from "./common.js";

// As `Entry` has them, in sheets.py.
const FIELDS = ["label", "code", "kind", "ticked", "principal", "poa", "origin"];
const DIGITS = 9;

// The row that the keys act on.
let current = null;

const rows = () => $$("#sheet .entry");
const diagnoses = () => rows().filter(({ entry }) => entry.ticked && entry.kind === "diagnosis");
const changed = () => {
  arrange();
  dispatchEvent(new Event("sheetchange"));
};

export const entries = () => rows().map(({ entry }) => FIELDS.map((field) => entry[field] ?? null));
export const currentRow = () => current ?? $("#principal .entry") ?? rows()[0];

/** Take over a note that has just been put on the page. */
export function start() {
  current = null;
  rows().forEach(adopt);
  arrange();
  // A row keeps its digit wherever it moves.
  rows().slice(0, DIGITS).forEach((row, index) => (row.querySelector("kbd").textContent = index + 1));
  const sheet = $("#sheet");
  sheet.addEventListener("click", onClick);
  sheet.addEventListener("change", onChange);
  sheet.addEventListener("focusin", ({ target }) => point(target.closest(".entry")));
  // Not mouseover, which also fires when rows move under a pointer that is at rest.
  sheet.addEventListener("mousemove", ({ target }) => {
    const row = target.closest(".entry");
    if (row && row !== sheet.hovered) showMentions((sheet.hovered = row));
  });
  sheet.addEventListener("mouseleave", () => ((sheet.hovered = null), light(current)));
  $(".text").addEventListener("click", ({ target }) => followMention(target.closest("mark")));
  reveal(light(currentRow())[0]);
}

function adopt(row) {
  const values = JSON.parse(row.dataset.entry);
  row.entry = Object.fromEntries(FIELDS.map((field, index) => [field, values[index]]));
  row.entry.principal &&= row.entry.ticked;
}

/** An unticked row stays where it is, so that the others don't move under the coder's hand. */
function arrange() {
  const focused = document.activeElement;
  for (const row of rows()) {
    const { ticked, principal, kind, poa } = row.entry;
    const stays = row.parentElement.id === "principal" ? "other" : row.parentElement.id;
    const part = $(`#${principal ? "principal" : ticked ? kind : stays}`);
    if (row.parentElement !== part) part[row.parentElement.id === "principal" ? "prepend" : "append"](row);
    row.querySelector("input").checked = ticked;
    if (kind === "diagnosis") row.querySelector(".poa").value = poa ?? "";
  }
  if (focused !== document.activeElement && focused?.isConnected) focused.focus();
  // Turning it off would have to drop codes.
  $("#several").disabled = diagnoses().length > 1;
  $("#several").checked ||= $("#several").disabled;
  // A long list scrolls, and nobody should accept a code that they don't know is ticked.
  const count = rows().filter(({ entry }) => entry.ticked).length;
  $("#ticked").textContent = count > 1 ? `(${count})` : "";
  light(current);
}

function setTicked(row, ticked) {
  const isDiagnosis = row.entry.kind === "diagnosis";
  if (ticked && isDiagnosis && !$("#several").checked) {
    for (const { entry } of diagnoses()) entry.ticked = entry.principal = false;
  }
  const isVacant = !rows().some(({ entry }) => entry.principal);
  row.entry.principal = ticked && isDiagnosis && (row.entry.principal || isVacant);
  row.entry.ticked = ticked;
  if (ticked && isDiagnosis && "withPoa" in $(".desk").dataset) row.entry.poa ??= row.dataset.poa;
}

export function toggle(row = currentRow()) {
  if (!row) return;
  setTicked(row, !row.entry.ticked);
  goTo(row);
  changed();
}

export function toggleNumber(digit) {
  const row = rows().find((each) => each.querySelector("kbd").textContent === digit);
  // Where a note has one diagnosis, its digit chooses it, however often it is pressed.
  if (row?.entry.principal && !$("#several").checked) goTo(row);
  else if (row) toggle(row);
}

export function makePrincipal(row = currentRow()) {
  if (row?.entry.kind !== "diagnosis") return;
  setTicked(row, true);
  for (const each of rows()) each.entry.principal = each === row;
  goTo(row);
  changed();
}

export function nextPoa() {
  const row = currentRow();
  const options = row?.entry.ticked && row.querySelector(".poa")?.options;
  if (!options) return;
  row.entry.poa = options[(options.selectedIndex + 1) % options.length].value || null;
  goTo(row);
  changed();
}

/** Tick a row from the search. It takes the place of any `replaced` row, and its mentions. */
export function add(offered, replaced) {
  let row = rows().find((each) => each.dataset.key === offered.dataset.key);
  if (!row) {
    adopt((row = offered));
    $("#other").append(row);
  }
  if (replaced && replaced !== row) {
    const { principal, poa, origin, ticked } = replaced.entry;
    row.entry.origin = origin ?? replaced.dataset.key;
    // Whether a code is exempt is the code's own matter.
    if (poa !== "E" && row.dataset.poa !== "E") row.entry.poa ??= poa;
    row.entry.principal ||= principal;
    replaced.entry.ticked = replaced.entry.principal = false;
    if (ticked) replaced.before(row);
    $("#other").prepend(replaced);
  }
  setTicked(row, true);
  goTo(row);
  changed();
}

/** A function that puts the sheet back as it is now. */
export function snapshot() {
  const before = rows().map((row) => [row, row.parentElement, { ...row.entry }]);
  const written = JSON.stringify(entries());
  return () => {
    if (written === JSON.stringify(entries()) || !before[0][0].isConnected) return;
    for (const [row, part, entry] of before) part.append(Object.assign(row, { entry }));
    changed();
  };
}

function onClick({ target }) {
  const row = target.closest(".entry");
  if (!row || target.closest("input, select")) return;
  if (target.closest(".make-principal")) makePrincipal(row);
  else goTo(row);
}

function onChange({ target }) {
  const row = target.closest(".entry");
  if (target.matches("input")) return toggle(row);
  row.entry.poa = target.value || null;
  goTo(row);
  changed();
}

export function move(step) {
  const all = rows();
  const to = Math.min(Math.max(all.indexOf(currentRow()) + step, 0), all.length - 1);
  if (all[to]) goTo(all[to]);
}

function goTo(row) {
  point(row);
  row.querySelector("input").focus({ preventScroll: true });
  row.scrollIntoView({ block: "nearest" });
}

function point(row) {
  if (!row || row === current) return;
  current = row;
  showMentions(row);
}

const showMentions = (row) => reveal(light(row)[0]);
const keysOf = (row) => [row.dataset.key, row.entry.origin];

/** Which of a row's mentions a mark is part of, from 0 for the best. */
function rankIn(mark, row) {
  mark.ranks ??= JSON.parse(mark.dataset.for);
  return keysOf(row).map((key) => mark.ranks[key]).find((rank) => rank !== undefined);
}

/** Tint the record's mentions, and light this row's. Gives the first mark of each, best first. */
export function light(row = current) {
  row ??= currentRow();
  const ticked = rows().filter(({ entry }) => entry.ticked);
  const firsts = [];
  for (const mark of $$(".text mark")) {
    const rank = row && rankIn(mark, row);
    mark.classList.toggle("lit", rank !== undefined);
    mark.classList.toggle("coded", ticked.some((each) => rankIn(mark, each) !== undefined));
    if (rank !== undefined) firsts[rank] ??= mark;
  }
  for (const each of rows()) each.classList.toggle("current", each === currentRow());
  return firsts.filter(Boolean);
}

function reveal(mark) {
  const text = $(".text");
  $(".text .seen")?.classList.remove("seen");
  mark?.classList.add("seen");
  const top = mark?.offsetTop - text.scrollTop;
  if (top < 0 || top > text.clientHeight - 40) text.scrollTop += top - text.clientHeight / 3;
}

export function nextMention() {
  const marks = light();
  reveal(marks[(marks.indexOf($(".text .seen")) + 1) % marks.length]);
}

/** Go to a mention's code, or at each further click to the next code that it is a mention of. */
function followMention(mark) {
  const own = mark ? rows().filter((row) => rankIn(mark, row) !== undefined) : [];
  if (!own.length || !getSelection().isCollapsed) return;
  // Set first, so that the text stays where it was clicked.
  current = own[(own.indexOf(current) + 1) % own.length];
  goTo(current);
  light();
}
