"""What moved between a model's training notes and new ones, in plain words and as a page."""

from collections.abc import Mapping
from typing import Any

from cascade.reports.language import N_, _, decimal, ngettext, number, percent
from cascade.reports.page import render_page

Figures = Mapping[str, Any]

_SIGNAL_NAMES = {
    "confidence": N_("Probability of the first suggestion (median)"),
    "outside": N_("Notes outside the model"),
    "suggestions": N_("Mix of first suggestions"),
    "length": N_("Words in a note (median)"),
    "unfamiliar": N_("Unfamiliar words in a note (median)"),
}
# What to say of a signal that fell (False) or rose (True).
_SENTENCES = {
    ("confidence", False): N_(
        "The model is less sure: a typical first suggestion has %(now)s, down from %(before)s."
    ),
    ("outside", True): N_(
        "More notes are outside what the model can suggest: %(now)s, up from %(before)s."
    ),
    ("length", False): N_("Notes are shorter: typically %(now)s words, down from %(before)s."),
    ("length", True): N_("Notes are longer: typically %(now)s words, up from %(before)s."),
    ("unfamiliar", True): N_(
        "More words are unfamiliar: %(now)s in a typical note, up from %(before)s."
    ),
}
# Below this, a batch that shows nothing may just be too small.
_ADVISED_NOTES = 150


def drift_sentences(figures: Figures) -> list[str]:
    """The verdict on what drift.json holds, in the current language."""
    notes = number(figures["notes"])
    if figures["drifted"]:
        sentences = [
            _("These %(notes)s notes differ from the model's training notes.", notes=notes)
        ]
        sentences += [_what_moved(*each) for each in figures["signals"].items() if each[1]["moved"]]
        sentences.append(
            _(
                "Its measured accuracy, and the guarantee on accepted suggestions, may not hold "
                "for them. Label some and evaluate the model, or train it again."
            )
        )
    else:
        sentences = [_("These %(notes)s notes look like the model's training notes.", notes=notes)]
        if figures["notes"] < _ADVISED_NOTES:
            sentences.append(_("With so few notes, only a large change would show."))
    if empty := figures["empty"]:
        sentences.append(
            ngettext(
                "%(num)s empty note was left out.", "%(num)s empty notes were left out.", empty
            )
        )
    return sentences


def drift_page(figures: Figures) -> str:
    rows = [
        {
            **signal,
            "name": _(_SIGNAL_NAMES[name]),
            "before": _shown(name, signal["before"]),
            "now": _shown(name, signal["now"]),
        }
        for name, signal in figures["signals"].items()
    ]
    mix, verdict = figures["signals"]["suggestions"], drift_sentences(figures)
    changes = {"diagnoses": mix["diagnoses"], "chapters": mix.get("chapters", ())}
    return render_page("drift.html", figures=figures, rows=rows, verdict=verdict, **changes)


def _what_moved(name: str, signal: Figures) -> str:
    if name == "suggestions":
        # Among many codes, no one diagnosis may have moved much.
        most = signal["diagnoses"][0]
        if abs(most["now"] - most["before"]) < signal["shift"] / 4:
            most = next(iter(signal.get("chapters", ())), most)
        return _(
            "The mix of diagnoses has changed, most of all in %(label)s: %(now)s of first "
            "suggestions, against %(before)s.",
            label=most["label"],
            now=percent(most["now"], 0),
            before=percent(most["before"], 0),
        )
    before, now = _shown(name, signal["before"]), _shown(name, signal["now"])
    sentence = _SENTENCES.get((name, signal["now"] > signal["before"]))
    if before == now or not sentence:
        return _("%(name)s: the notes spread around it differently.", name=_(_SIGNAL_NAMES[name]))
    return _(sentence, before=before, now=now)


def _shown(name: str, value: float | None) -> str:
    return decimal(value, 0) if name == "length" else percent(value, 0)
