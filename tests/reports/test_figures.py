"""Every figure on a model's page and on a comparison's, counted again from `predict`'s rows."""

from collections import Counter
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from pytest import approx
from scipy.stats import binomtest

from cascade import Cascade, sweep
from cascade.evaluation.assess import assess
from cascade.evaluation.compare import compare
from cascade.reports.comparison_report import comparison_report
from cascade.reports.model_report import model_report
from tests.reports.recount import (
    TARGETS,
    Count,
    Page,
    assert_shows,
    drawn,
    hospital,
    resampled,
    with_interval,
)
from tests.support.toy import toy_notes


def share(part, whole):
    return 100 * part / whole if whole else None


def ranked_by(scores, model, notes, own):
    """A baseline's answers. With several diagnoses it assigns from its best threshold."""
    codes = [d.code for d in model.manifest.diseases if d.kind == "diagnosis"]
    orders = [np.argsort(-row[: len(codes)], kind="stable")[:100] for row in scores]
    orders = [order if note.text.strip() else [] for order, note in zip(orders, notes, strict=True)]
    listed = [[codes[at] for at in order] for order in orders]
    if model.manifest.task.is_exclusive:
        return Count(own.true, listed, [each[:1] for each in listed])
    cells = [
        (row[at], codes[at] in true)
        for row, order, true in zip(scores, orders, own.true, strict=True)
        for at in order
    ]
    values, right = np.array(cells).T
    wanted = sum(map(len, own.true))
    bars = np.unique([values.max(), *values[right > 0]])[::-1]
    bar = max(bars, key=lambda b: right[values >= b].sum() / ((values >= b).sum() + wanted))
    given = [[codes[c] for c in o if row[c] >= bar] for row, o in zip(scores, orders, strict=True)]
    return Count(own.true, listed, given)


def leading(count, several):
    """The two figures by which systems are compared."""
    if several:
        return resampled(count.average_precision()), resampled(*count.f1())
    return resampled(count.among(1)), resampled(count.among(2))


def others(count, several):
    precision, recall, macro = count.overall()
    return [100 * precision, 100 * recall, macro] if several else [recall, macro]


def accepted(model, notes, target):
    """Whether each accepted code of each note is right."""
    return [
        [
            s.code in [d.code for d in note.diagnoses]
            for at, s in enumerate(row.suggestions)
            if s.accepted or (s.accepted is None and row.accepted and at == 0)
        ]
        for note, row in zip(notes, model.predict(notes, accept=target), strict=True)
    ]


@pytest.fixture(scope="module", params=[(30, False), (30, True), (5000, True)], ids=str)
def case(request):
    size, several = request.param
    model, notes = hospital(size, several, skill=3 + np.log10(size) / 2)
    own = Count.of(model, notes)
    counts = np.tile([d.notes for d in model.manifest.diseases], (len(notes), 1))
    tables = (model.tables[False], 1 / model.tables[True], counts)
    systems = [own, *(ranked_by(table, model, notes, own) for table in tables)]
    with drawn() as plots:
        page = Page(model_report(assess(model, notes).metrics))
    training = {d.code: d.notes for d in model.manifest.diseases if d.kind == "diagnosis"}
    return SimpleNamespace(**locals())


def check_the_systems(case):
    ours, rows = leading(case.own, case.several), case.page.rows("systems")
    for (_, text), system in zip(rows, case.systems, strict=True):
        theirs = leading(system, case.several)
        expected = [n for each in theirs for n in with_interval(each, 1 if case.several else 100)]
        expected += others(system, case.several)
        if system is not case.own:
            expected += [n for a, b in zip(ours, theirs, strict=True) for n in with_interval(a - b)]
        assert_shows(text, expected)
    for line, system in zip(
        case.plots["True diagnosis among them"].lines, case.systems, strict=True
    ):
        assert line.get_ydata() == approx([system.among(k).mean() for k in line.get_xdata()])
    majority, scale = leading(case.systems[-1], case.several)[0], 1 if case.several else 100
    lead, *interval = with_interval(ours[0] - majority)
    assert_shows(case.page.text("#verdict p"), [scale * majority[0], lead, 95, *interval])
    words = leading(case.systems[1], case.several)[0]
    lead, *interval = with_interval(ours[0] - words)
    sentence = case.page.text("#summary p:last-child")
    assert sentence.startswith("Its encoder was worth having")
    assert_shows(sentence, [scale * ours[0][0], scale * words[0], lead, 95, *interval])


def check_the_diagnoses(case):
    true, given, right = case.own.by_code()
    for name, whole in (("missed", true), ("wrong", given)):
        rows, most = case.page.rows(name), (whole - right).most_common(10)
        for (label, text), (_, times) in zip(rows, most, strict=True):
            code = next(code for code in whole if code in label)
            assert whole[code] - right[code] == times
            assert_shows(text, [times, whole[code]])
    known = Counter({code: notes for code, notes in true.items() if code in case.training})
    pairs = list(zip(case.own.true, case.own.listed, case.own.given, strict=True))
    for (label, text), (_, notes) in zip(
        case.page.rows("diseases"), known.most_common(30), strict=True
    ):
        code = label.split()[1]
        in_two = sum(code in own and code in listed[:2] for own, listed, _ in pairs)
        found = [share(right[code], notes), None if case.several else share(in_two, notes)]
        assert_shows(text, [case.training[code], notes, *found, share(right[code], given[code])])
    errors = [(set(own) - set(said), set(said) - set(own)) for own, _, said in pairs]
    swaps = Counter((*a, *b) for a, b in errors if len(a) == len(b) == 1 and a <= set(known))
    for (label, text), (_, notes) in zip(
        case.page.rows("confusions"), swaps.most_common(15), strict=True
    ):
        assert swaps[label.split()[1], text.split()[1]] == notes == int(text.split()[-1])


def check_rarity(case):
    def group(code):
        return min(case.training.get(code, 0), 1) + (case.training.get(code, 0) >= 5)

    expected = []
    for system in case.systems:
        true, given, right = (Counter(map(group, each.elements())) for each in system.by_code())
        pairs = list(zip(system.true, system.listed, system.given, strict=True))
        in_two = Counter(group(c) for own, listed, _ in pairs for c in own if c in listed[:2])
        second = (right, given) if case.several else (in_two, true)
        row = [share(a[g], b[g]) for g in sorted(true) for a, b in ((right, true), second)]
        wrong = [(c, set(own) - set(said)) for own, _, said in pairs for c in set(said) - set(own)]
        for size in (3, 1):
            near = sum(code[:size] in {m[:size] for m in missed} for code, missed in wrong)
            row.append(share(near, len(wrong)))
        expected.append(row)
    case.page.check("training-notes", expected)


def check_the_options(case):
    model, notes, page = case.model, case.notes, case.page
    rows = {}
    for target in TARGETS:
        taken = accepted(model, notes, target)
        count = sum(map(len, taken))
        rows[target] = [
            count,
            share(sum(map(bool, taken)), 160),
            share(sum(map(sum, taken)), count),
        ]
    page.check("acceptance", rows.values())
    count, of_notes, right = rows[0.9]
    sentence = page.text(f"#summary p:nth-child({2 + case.several})").partition("That is")[0]
    assert_shows(sentence, [of_notes, count if case.several else None, right])

    answers = model.predict(notes, k=100)
    first = np.array([row.suggestions[0].probability if row.suggestions else 0 for row in answers])
    outside = np.array([row.outside for row in answers])
    bars = [(first >= bar) & ~outside for bar in (0.3, 0.5, 0.7, 0.8, 0.9, 0.95)]
    page.check("confidence", [[100 * b.mean(), 100 * case.own.among(1)[b].mean()] for b in bars])
    known = case.own.each(lambda true, *_: any(code in case.training for code in true)) > 0
    page.check("outside", [[side.sum(), 100 * outside[side].mean()] for side in (~known, known)])
    claims = [
        (s.probability, s.code in true)
        for row, true in zip(answers, case.own.true, strict=True)
        for s in row.suggestions[: 100 if case.several else 1]
        if s.probability >= 0.1 * case.several
    ]
    chance, hit = np.array(claims).T
    error = np.abs(np.bincount((chance * 10).astype(int), hit - chance)).sum() / len(hit)
    assert_shows(page.text("#calibration"), [error])
    tenths = np.minimum(chance * 10, 9).astype(int)
    bins = [[chance[tenths == at].mean(), hit[tenths == at].mean()] for at in np.unique(tenths)]
    assert case.plots["How often it is right"].lines[1].get_xydata() == approx(np.array(bins), 1e-4)
    if not case.several:
        counted, expected = known & (first > 0), []
        for target in TARGETS:
            sets = [
                [s.code for s in row.suggestions] for row in model.predict(notes, coverage=target)
            ]
            holds, sizes = (
                Count(case.own.true, sets, sets).among(100),
                np.array(list(map(len, sets))),
            )
            expected.append(
                [100 * holds[counted].mean(), 100 * holds.mean(), sizes[counted].mean()]
            )
        page.check("conformal", expected)


def check_the_record(case):
    own, majority = case.own, case.systems[-1]
    true = [set(note.procedures) for note in case.notes]
    given = [
        {s.code for s in row.procedures if s.selected} for row in case.model.predict(case.notes)
    ]
    whole = own.principal() * own.all_diagnoses() * np.equal(true, given)
    case.page.check(
        "record",
        [
            [*with_interval(resampled(own.principal())), 100 * majority.principal().mean()],
            [*with_interval(resampled(own.all_diagnoses())), 100 * majority.all_diagnoses().mean()],
            with_interval(resampled(whole)),
        ],
    )
    precision, recall, _ = Count(true, given, given).overall()
    f1 = 2 * precision * recall / (precision + recall)
    case.page.check("other-codes", [[sum(map(len, true)), 100 * recall, 100 * precision, f1]])
    sentence = case.page.text("#summary p:nth-child(2)")
    assert_shows(sentence, [100 * own.principal().mean(), 100 * whole.mean()])


def check_the_thresholds(case):
    true, _, right = case.own.by_code()
    for label, text in case.page.rows("threshold"):
        codes = {code for code, notes in case.training.items() if notes >= int(label.split()[0])}
        notes = case.own.each(lambda own, *_, codes=codes: bool(codes & set(own))).mean()
        found = share(*(sum(counts[code] for code in codes) for counts in (right, true)))
        assert_shows(text, [len(codes), 100 * notes, found])


def test_every_figure_on_a_models_page(case):
    precision, recall, _ = case.own.overall()
    opening = [100 * recall, 100 * precision]
    if not case.several:
        opening = [100 * recall, 2, 100 * case.own.among(2).mean()]
    assert_shows(case.page.text("#summary p"), [160, *opening])
    check_the_systems(case)
    check_the_diagnoses(case)
    check_rarity(case)
    check_the_options(case)
    if case.several:
        check_the_record(case)
    if "threshold" in case.page.unchecked:
        check_the_thresholds(case)
    case.page.check("dropped", [[1]])
    assert case.page.unchecked == set()


def test_the_figures_on_a_sweeps_page(tmp_path):
    learned, tested = toy_notes(12), [n | {"id": f"t{at}"} for at, n in enumerate(toy_notes(4, 1))]
    tested = [n | {"text": f"{n['text']} {n['id']}", "patient": n["id"]} for n in tested]
    # Some are wrongly labelled, and two have a disease that no model knows.
    for note, label in zip(tested, ["acné"] * 6 + ["tiña"] * 2, strict=False):
        note |= {"label": label, "code": None}
    notes = [
        n | {"split": part} for part, own in (("train", learned), ("test", tested)) for n in own
    ]
    settings = {"encoder": "none", "catalogue": "none", "split": "column", "baselines": False}
    with drawn() as plots:
        result = sweep(notes, settings | {"min_examples": [2, 3]}, out=tmp_path / "out")
    model, page = Cascade.load(result.best), Page((tmp_path / "out/report.html").read_text("utf-8"))
    true = [[note["label"]] for note in tested]

    def figures(listed):
        count = Count(true, listed, [each[:1] for each in listed])
        known = Count(*([*side[:6], *side[8:]] for side in vars(count).values()))
        wilson = binomtest(int(known.among(1).sum()), len(known.true)).proportion_ci(
            method="wilson"
        )
        shares = [count.among(1).mean(), known.among(2).mean()]
        interval = [approx(100 * bound, abs=12) for bound in wilson]
        return [
            100 * known.among(1).mean(),
            *interval,
            *np.multiply(100, shares),
            known.overall()[2],
        ]

    own = figures([[s.label for s in row.suggestions] for row in model.predict(tested)])
    majority = figures([model.labels[:2]] * len(tested))
    page.check("baselines", [majority])
    validation = 100 * result.trials[0]["validation_accuracy"]
    assert_shows(
        page.rows("orders")[0][1].partition(",")[0], [validation, *own, own[0] - majority[0]]
    )
    assert_shows(page.text("#verdict p").partition(":")[0], [own[0], majority[0]])
    (ranked,) = (axes for title, axes in plots.items() if "interval" in title)
    assert 100 * ranked.collections[1].get_offsets()[0, 0] == approx(own[0])
    assert 100 * ranked.lines[0].get_xdata()[0] == approx(majority[0])
    # Every learned disease passes both thresholds, so the two models are the same.
    covered = 100 * (1 - 2 / len(tested))
    rows = [[least, len(model.labels), covered, *own[:4], majority[0]] for least in (2, 3)]
    page.check("thresholds", rows)
    heights = [100 * line.get_ydata()[1] for line in plots["min_examples"].lines]
    assert heights == approx([own[0], own[3], covered])


@pytest.mark.parametrize("several", [False, True])
def test_every_figure_on_a_comparisons_page(several, monkeypatch):
    (old, notes), (new, _) = (hospital(30, several, skill=3, seed=seed) for seed in (0, 5))
    # The old model lacks the second commonest disease.
    old.manifest.diseases[1] = old.manifest.diseases[1]._replace(label="otra", code="A00.0")
    monkeypatch.setattr("cascade.evaluation.compare.as_model", lambda model, lists: model)
    monkeypatch.setattr("cascade.evaluation.compare.open_notes", lambda *_: Named(notes))
    for model in (old, new):
        model.preparer = SimpleNamespace(relabel=list, anonymize=list)
        model.has_seen = lambda notes: [False] * len(notes)
    page = Page(comparison_report(compare(old, new, []).metrics))
    counts = before, after = [Count.of(model, notes) for model in (old, new)]

    def row(first, second, scale=100):
        return [scale * first[0], scale * second[0], *with_interval(second - first)]

    pairs = zip(leading(before, several), leading(after, several), strict=True)
    expected = [row(*pair, 1 if several else 100) for pair in pairs]
    expected += map(list, zip(others(before, several), others(after, several), strict=True))
    if several:
        for figure in (Count.principal, Count.all_diagnoses):
            expected.append(row(*(resampled(figure(count)) for count in counts)))
        done = [set(note.procedures) for note in notes]
        expected.append([])
        for model, count in zip((old, new), counts, strict=True):
            given = [{s.code for s in r.procedures if s.selected} for r in model.predict(notes)]
            whole = count.principal() * count.all_diagnoses() * np.equal(done, given)
            expected[-1].append(100 * whole.mean())
    known = [{d.code for d in model.manifest.diseases} for model in (old, new)]
    shared = [[code for code in true if code in known[0] & known[1]] for true in after.true]
    found = [replace(count, true=shared).f1()[0] / 2 for count in counts]
    expected.append(row(*(resampled(each, np.array(list(map(len, shared)))) for each in found)))
    expected.append([share(sum(bool(own & set(t)) for t in after.true), 160) for own in known])
    for target in TARGETS:
        taken = [accepted(model, notes, target) for model in (old, new)]
        expected.append([share(sum(map(bool, own)), 160) for own in taken])
        expected.append([share(sum(map(sum, own)), sum(map(len, own))) for own in taken])
    page.check("sides", expected)

    (true, _, was), (_, _, now) = (count.by_code() for count in counts)
    for name, changes in (("worse", was - now), ("better", now - was)):
        for (label, text), (_, size) in zip(page.rows(name), changes.most_common(10), strict=True):
            code = label.split()[1]
            assert changes[code] == size
            gain = None if "chance" in text else share(now[code] - was[code], true[code])
            assert_shows(text.partition(",")[0], [true[code], was[code], now[code], gain])
    assert page.unchecked == set()


class Named(list):
    name = "notes.csv"
