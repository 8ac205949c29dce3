// The list of diagnoses that a coder ticks, and the search that adds to it.

import { $, $$, call, light, say } from "./common.js";

// The ticked inputs, in the order in which they were ticked. The first is the principal one.
let ticked = [];
let searching = Promise.resolve();

const inputs = () => $$("#choices input");
const same = (first, second) => JSON.stringify(first) === JSON.stringify(second);

export const chosen = () => ticked.map((input) => JSON.parse(input.value));

/** Take over a note that has just been put on the page. */
export function start() {
  const order = JSON.parse($(".desk").dataset.chosen);
  ticked = order.map((each) => inputs().find((input) => same(JSON.parse(input.value), each)));
  $("#choices").addEventListener("change", refresh);
  $("#choices").addEventListener("focusin", refresh);
  $("#several").addEventListener("change", refresh);
  $("#search").addEventListener("input", () => (searching = search()));
  $("#search").addEventListener("keydown", onSearchKey);
  $("#search").addEventListener("blur", () => showResults(false));
  // Not on click, which would come after the field's blur has closed the list.
  $("#results").addEventListener("mousedown", (event) => {
    event.preventDefault();
    pick(event.target.closest("li"));
  });
  refresh();
}

export function refresh() {
  const several = $("#several").checked;
  ticked = [...new Set([...ticked, ...inputs()])].filter((input) => input.checked);
  ticked = ticked.slice(0, several ? undefined : 1);
  const showsPrincipal = ticked.length > 1 && "hasPrincipal" in $(".desk").dataset;
  inputs().forEach((input, index) => {
    input.checked = ticked.includes(input);
    input.type = several ? "checkbox" : "radio";
    input.nextElementSibling.textContent = index < 9 ? index + 1 : "";
    input.parentElement.classList.toggle("is-principal", showsPrincipal && input === ticked[0]);
  });
  // A long list scrolls, and nobody should accept a code that they don't know is ticked.
  $("#ticked").textContent = several ? `(${ticked.length})` : "";
  const focused = inputs().filter((input) => input === document.activeElement);
  light((focused.length ? focused : ticked).map((input) => input.value));
}

export function tick(number) {
  const input = inputs()[number - 1];
  input?.focus();
  input?.click();
  revealEvidence();
}

export function move(step) {
  const all = inputs();
  const from = all.includes(document.activeElement) ? document.activeElement : ticked[0];
  const input = all[Math.min(Math.max(all.indexOf(from) + step, 0), all.length - 1)];
  input?.focus();
  if (input?.type === "radio") input.click();
  revealEvidence();
}

function revealEvidence() {
  const [text, mark] = [$(".text"), $(".text .lit")];
  const top = mark?.offsetTop - text.scrollTop;
  if (top < 0 || top > text.clientHeight - 60) text.scrollTop += top - text.clientHeight / 3;
}

async function search() {
  const [field, results] = [$("#search"), $("#results")];
  const typed = field.value;
  if (!typed.trim()) return showResults(false);
  try {
    const html = await (await call(`/review/catalogue?q=${encodeURIComponent(typed)}`)).text();
    if (field.value !== typed || field !== document.activeElement) return;
    results.innerHTML = html;
    showResults(true);
    highlight(results.firstElementChild);
  } catch (error) {
    say($("#status"), error.message, "bad");
  }
}

function showResults(open) {
  if (!$("#results")) return;
  $("#results").hidden = !open;
  $("#search").setAttribute("aria-expanded", open);
  if (!open) $("#search").removeAttribute("aria-activedescendant");
}

const highlighted = () => $("#results:not([hidden]) [aria-selected=true]");

function highlight(option) {
  if (!option) return;
  highlighted()?.setAttribute("aria-selected", false);
  if (!option.ariaDisabled) option.setAttribute("aria-selected", true);
  $("#search").setAttribute("aria-activedescendant", option.id);
  option.scrollIntoView({ block: "nearest" });
}

async function onSearchKey(event) {
  if (!["ArrowDown", "ArrowUp", "Enter", "Escape"].includes(event.key) || event.isComposing) return;
  event.preventDefault();
  if (event.key === "Escape") {
    event.target.value = "";
    return $(".desk h1").focus();
  }
  // A quick typist presses Enter before the results of the last letter are in.
  await searching;
  if (event.key === "Enter") pick(highlighted());
  else highlight(highlighted()?.[`${event.key === "ArrowUp" ? "previous" : "next"}ElementSibling`]);
}

function pick(option) {
  const row = option?.querySelector("template")?.content.firstElementChild.cloneNode(true);
  if (!row) return;
  const offered = row.querySelector("input");
  const input = inputs().find((each) => each.value === offered.value) ?? offered;
  if (input === offered) {
    input.type = $("#several").checked ? "checkbox" : "radio";
    $("#choices").append(row);
  }
  input.checked = true;
  $("#search").value = "";
  input.focus();
  refresh();
}
