"""What a head of service wants to know of the coding so far."""

import datetime
from collections import Counter
from dataclasses import dataclass, field

from cascade.note import Diagnosis
from cascade.serving.review.store import DECIDED_NOTES, Store, days_ago, diagnoses_of

DAYS_DRAWN = 14
CORRECTIONS_SHOWN = 10
DRIFT_NOTES = 200

# What the model proposed, and what the coder put in its place. Either may be nothing.
Correction = tuple[Diagnosis | None, Diagnosis | None]


@dataclass
class Agreement:
    notes: int = 0
    first_taken: int = 0

    @property
    def share(self) -> float | None:
        return self.first_taken / self.notes if self.notes else None


@dataclass
class Summary:
    coded: int = 0
    rejected: int = 0
    # Training notes whose label was in doubt. The model knew them, so they don't measure it.
    labels_checked: int = 0
    labels_changed: int = 0
    overall: Agreement = field(default_factory=Agreement)
    by_model: dict[str, Agreement] = field(default_factory=dict)
    by_day: dict[datetime.date, int] = field(default_factory=dict)
    corrections: Counter[Correction] = field(default_factory=Counter)

    @property
    def commonest_corrections(self) -> list[tuple[Correction, int]]:
        return self.corrections.most_common(CORRECTIONS_SHOWN)


def summarize(store: Store, days: int | None) -> Summary:
    """Over the decisions that stand, of the last `days` or of all time."""
    recent = "WHERE state = 'done' AND decided >= ?"
    with store.connected() as db:
        kinds = db.execute(
            f"""SELECT decisions.model, proposed, diagnoses, given, count(*) AS notes, several
            FROM {DECIDED_NOTES} {recent} GROUP BY 1, 2, 3, 4 ORDER BY min(decisions.id)""",
            [days_ago(days) if days else ""],
        ).fetchall()
        daily = db.execute(
            f"SELECT date(decided, 'localtime'), count(*) FROM {DECIDED_NOTES} {recent} GROUP BY 1",
            [days_ago(DAYS_DRAWN)],
        ).fetchall()
    summary, today, on_day = Summary(), datetime.date.today(), dict(daily)
    for back in reversed(range(DAYS_DRAWN)):
        day = today - datetime.timedelta(back)
        summary.by_day[day] = on_day.get(day.isoformat(), 0)
    for kind in kinds:
        proposed, chosen = diagnoses_of(kind["proposed"]), diagnoses_of(kind["diagnoses"])
        notes = kind["notes"]
        summary.coded += notes * bool(chosen)
        summary.rejected += notes * (not chosen)
        if kind["given"]:
            summary.labels_checked += notes
            summary.labels_changed += notes * (set(chosen) != set(diagnoses_of(kind["given"])))
            continue
        # With one diagnosis, the model is right only if its first is the principal one.
        counted = chosen if kind["several"] else chosen[:1]
        for agreement in (summary.overall, summary.by_model.setdefault(kind["model"], Agreement())):
            agreement.notes += notes
            agreement.first_taken += notes * bool(proposed and proposed[0] in counted)
        summary.corrections.update(dict.fromkeys(_corrections(proposed, counted), notes))
    return summary


def latest_texts(store: Store) -> tuple[int, list[str]]:
    """The last notes to come in, but for training notes, and the id of the very last."""
    with store.connected() as db:
        rows = db.execute(
            "SELECT id, text FROM notes WHERE given IS NULL ORDER BY id DESC LIMIT ?", [DRIFT_NOTES]
        ).fetchall()
    return rows[0]["id"] if rows else 0, [row["text"] for row in rows]


def _corrections(proposed: list[Diagnosis], chosen: list[Diagnosis]) -> list[Correction]:
    removed = [diagnosis for diagnosis in proposed if diagnosis not in chosen]
    added = [diagnosis for diagnosis in chosen if diagnosis not in proposed]
    if len(removed) == len(added) == 1:
        return [(removed[0], added[0])]
    return [*((old, None) for old in removed), *((None, new) for new in added)]
