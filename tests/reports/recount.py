"""Synthetic hospitals, and their figures counted from `predict`'s rows with no evaluation code."""

import re
from collections import Counter
from contextlib import contextmanager
from dataclasses import dataclass, replace
from unittest.mock import patch

import numpy as np
from bs4 import BeautifulSoup
from matplotlib.figure import Figure
from pytest import approx
from scipy.special import expit, softmax

from cascade.models.acceptance import Acceptance, Level
from cascade.models.tree import Disease
from tests.evaluation.scripted import TableModel, coded_note

TARGETS = (0.8, 0.9, 0.95)
PROCEDURES = ("0DTJ4ZZ", "0FT44ZZ")


def hospital(size, several, *, skill=3.0, seed=0, count=160):
    """A model of `size` codes, and notes of which a tenth have a code that it lacks."""
    codes = [f"{'GLMNJ'[n % 5]}{n // 50:02}.{n // 5 % 10}" for n in range(size)]
    diseases = [
        Disease(f"enfermedad {code}", code, {"type": code[0]}, 200 // (1 + n) ** 2 + (n < 25))
        for n, code in enumerate(codes)
    ]
    diseases += [Disease(code, code, {}, 5, "procedure") for code in PROCEDURES * several]
    random, truth = np.random.default_rng(0), np.zeros((count, len(diseases)))
    notes, weights = [], softmax(-np.log(np.arange(size) + 2))
    for row in range(count):
        own = random.choice(size, 1 + several * (row % 3), replace=False, p=weights).tolist()
        written = ["Z99.9"] * (row % 10 == 0) + [codes[n] for n in own[row % 10 == 0 :]]
        truth[row, own] = 1
        truth[row, size:] = [row % 4 == 0, row % 7 == 0][: 2 * several]
        done = tuple(np.array(PROCEDURES * several)[truth[row, size:] > 0].tolist())
        notes.append(replace(coded_note(row, written), patient=f"p{row // 2}", procedures=done))
    # An empty note, and some with no word, which are outside any model.
    notes[1] = replace(notes[1], text=" ")
    notes[2:8] = [replace(note, text=note.text.split()[0]) for note in notes[2:8]]

    def probabilities(strength, seed):
        logits = 2 * (strength * truth + np.random.default_rng(seed).normal(size=truth.shape))
        return expit(logits - np.log(size) - 1) if several else softmax(logits, axis=1)

    tables = probabilities(skill, seed + 1), probabilities(skill - 1, seed + 2)
    model = TableModel(diseases, tables[0], several=several, words=tables[1])
    levels = [Level(target=t, threshold=t - 0.2, accepted=99, wrong=1) for t in TARGETS]
    parts = model.manifest.components
    parts.acceptance = Acceptance(confidence=0.9, notes=99, per_note=1 + 9 * several, levels=levels)
    parts.conformal = None if several else np.linspace(0.002, 0.9, 60).tolist()
    return model, notes


@dataclass
class Count:
    """For each note: its true codes, the codes suggested, and those assigned."""

    true: list
    listed: list
    given: list

    @classmethod
    def of(cls, model, notes):
        rows = [row.suggestions for row in model.predict(notes, k=100)]
        given = [[s.code for s in own if s.selected] for own in rows]
        if model.manifest.task.is_exclusive:
            given = [[s.code for s in own[:1]] for own in rows]
        true = [[diagnosis.code for diagnosis in note.diagnoses] for note in notes]
        return cls(true, [[s.code for s in own] for own in rows], given)

    def each(self, figure):
        return np.array([figure(*note) for note in zip(*vars(self).values(), strict=True)], float)

    def among(self, k):
        return self.each(lambda true, listed, _: bool(set(true) & set(listed[:k])))

    def average_precision(self):
        def of_note(true, listed, _):
            ranks = [rank for rank, code in enumerate(listed, 1) if code in true]
            return sum(found / rank for found, rank in enumerate(ranks, 1)) / len(true)

        return self.each(of_note)

    def principal(self):
        return self.each(lambda true, _, given: given[:1] == true[:1])

    def all_diagnoses(self):
        return self.each(lambda true, _, given: set(given) == set(true))

    def f1(self):
        """Each note's part in the numerator, and in the denominator."""
        right = self.each(lambda true, _, given: len(set(true) & set(given)))
        return 2 * right, self.each(lambda true, _, given: len(true) + len(given))

    def by_code(self):
        """How often each is true, is given, and is both."""
        both = [set(true) & set(given) for true, given in zip(self.true, self.given, strict=True)]
        return [Counter(c for own in side for c in own) for side in (self.true, self.given, both)]

    def overall(self):
        """Precision, recall and macro F1."""
        true, given, right = self.by_code()
        macro = np.mean([2 * right[code] / (true[code] + given[code]) for code in true])
        return right.total() / given.total(), right.total() / true.total(), macro


def resampled(values, possible=None):
    """A figure, and then its values in resamples of the patients, who have two notes each."""
    possible = np.ones(len(values)) if possible is None else possible
    patients = len(values) // 2
    drawn = np.random.default_rng(1).integers(patients, size=(2000, patients))
    drawn[0] = np.arange(patients)
    earned, possible = (side.reshape(-1, 2).sum(1)[drawn].sum(1) for side in (values, possible))
    return earned / possible


def with_interval(figures, scale=100):
    """What a page shows of `resampled` figures. The interval is good to the resamples' noise."""
    bounds = np.quantile(figures[1:], [0.025, 0.975])
    return [scale * figures[0], *(approx(scale * each, abs=scale * 0.025) for each in bounds)]


@contextmanager
def drawn():
    """The axes of the plots that are drawn meanwhile, by the title of their y axis or else of x."""
    plots, save = {}, Figure.savefig

    def keeping(figure, *arguments, **options):
        (axes,) = figure.axes
        plots.setdefault(axes.get_ylabel() or axes.get_xlabel(), axes)
        save(figure, *arguments, **options)

    with patch.object(Figure, "savefig", keeping):
        yield plots


class Page:
    """Checks the numbers of each part of a page, and remembers which tables it has not."""

    def __init__(self, html):
        self.soup = BeautifulSoup(html, "html.parser")
        self.unchecked = {table["id"] for table in self.soup.select("table")}

    def text(self, selector):
        return " ".join(self.soup.select_one(selector).get_text(" ").split())

    def rows(self, name):
        """Each row's first cell, and the text of the others."""
        self.unchecked.discard(name)
        rows = [row.select("td") for row in self.soup.select(f"#{name} > tr")]
        return [
            (first.get_text(" "), " ".join(c.get_text(" ") for c in rest)) for first, *rest in rows
        ]

    def check(self, name, expected):
        for (_, text), figures in zip(self.rows(name), expected, strict=True):
            assert_shows(text, figures)


def assert_shows(text, expected):
    """That the numbers in `text` are these, to the last digit shown. None stands for a dash."""
    shown = re.findall(r"(?<![\w.])[-+]?\d[\d,]*(?:\.\d+)?", text.replace("−", "-"))
    expected = [value for value in expected if value is not None]
    assert len(shown) == len(expected), (text, expected)
    for written, value in zip(shown, expected, strict=True):
        digits = len(written.partition(".")[2])
        near = approx(value, abs=0.5001 * 10**-digits) if np.isscalar(value) else value
        assert float(written.replace(",", "")) == near, (text, expected)
