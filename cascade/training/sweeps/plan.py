"""Which trials a sweep runs, and in what sequence. It needs no torch, so a dry run is instant."""

import itertools
import logging
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from cascade.config import Config, ConfigSource, from_settings
from cascade.errors import CascadeError

logger = logging.getLogger(__name__)

# The settings that may be given a list of values.
GRID_KEYS = ("min_examples", "encoder", "learning_rate", "batch_size", "epochs", "seed")

Order = tuple[str, ...]

_RELATIONS = ("type", "site", "severity")
_ALL_ORDERS = [order for size in range(4) for order in itertools.permutations(_RELATIONS, size)]


@dataclass(frozen=True)
class Plan:
    """`base` has no order, and the first value of each of `grid`'s settings."""

    base: Config
    grid: dict[str, list[Any]]
    # Sorted, so that orders with the same prefix follow one another and its stages can go early.
    orders: list[Order]

    @property
    def trials(self) -> int:
        return len(self.work())

    def orders_of(self, config: Config) -> list[Order]:
        """With no encoder there is no cascade, and so nothing to order."""
        return self.orders if config.has_encoder else [()]

    def cells(self) -> Iterator[list[Config]]:
        """Each combination of the grid's values, as one config for each seed."""
        keys = [key for key in GRID_KEYS if key != "seed"]
        for values in itertools.product(*(self.grid[key] for key in keys)):
            cell = dict(zip(keys, values, strict=True))
            yield [self.base.replace(**cell, seed=seed) for seed in self.grid["seed"]]

    def work(self) -> list[dict[str, Any]]:
        """A row for each trial, with the number of stages that no earlier trial has trained."""
        rows = []
        for cell in self.cells():
            trained: set[Order] = set()
            for order in self.orders_of(cell[0]):
                shared = {order[: depth + 1] for depth in range(len(order))}
                new = shared - trained if self.base.architecture == "chain" else set()
                trained |= shared
                rows += [{**trial_columns(c, order), "trainings": len(new) + 1} for c in cell]
        return rows


def trial_columns(config: Config, order: Order) -> dict[str, Any]:
    """What tells one trial from another, as sweep.csv spells it."""
    return {"order": " > ".join(order) or "single", **{k: getattr(config, k) for k in GRID_KEYS}}


def load_plan(source: ConfigSource | Plan = None, assignments: Iterable[str] = ()) -> Plan:
    """A training's settings, plus `orders`, and lists of values for the grid's."""
    return source if isinstance(source, Plan) else from_settings(_plan, source, assignments)


def _plan(settings: dict[str, Any]) -> Plan:
    if settings.pop("order", None) is not None:
        logger.info("A sweep ignores `order`. It tries every order, or those in `orders`.")
    orders = settings.pop("orders", _ALL_ORDERS)
    lists = {key: values for key, values in settings.items() if isinstance(values, list | tuple)}
    _check_lists(settings, lists)
    base = Config(**{**settings, **{key: values[0] for key, values in lists.items()}}, order=())
    grid = {}
    for key in GRID_KEYS:
        configs = [base.replace(**{key: value}) for value in lists.get(key, ())] or [base]
        grid[key] = list(dict.fromkeys(getattr(config, key) for config in configs))
    return Plan(base, grid, _checked_orders(orders, base))


def _check_lists(settings: Mapping[str, Any], lists: Mapping[str, Any]) -> None:
    if "grid" in settings:
        raise CascadeError("Unknown setting grid. Give a setting itself a list: seed: [0, 1, 2].")
    for key, values in lists.items():
        if key in Config.model_fields and key not in GRID_KEYS:
            raise CascadeError(f"{key} takes one value. Only {', '.join(GRID_KEYS)} take a list.")
        if not values:
            raise CascadeError(f"{key} is an empty list. Give it a value, or leave it out.")


def _checked_orders(orders: Any, base: Config) -> list[Order]:
    nested = isinstance(orders, list | tuple) and all(isinstance(o, list | tuple) for o in orders)
    if not (nested and orders):
        raise CascadeError(
            "orders: expected a list of lists, such as [[], [type], [type, site]], "
            "where [] is the single model."
        )
    return sorted({base.replace(order=order).order for order in orders})
