# The project's tasks. Run them in the environment that `make install` fills.
BENCHMARK ?= coding

.PHONY: install format lint types test check benchmark

install:
	pip install -q -c constraints.txt -e ".[dev]"

format:
	ruff check --fix .
	ruff format .

lint:
	ruff check .
	ruff format --check .
	lint-imports

types:
	mypy

test:
	pytest -n 2

check: lint types test

# make benchmark BENCHMARK=scale ARGUMENTS="--notes 20000 --codes 1000"
benchmark:
	python scripts/benchmarks/$(BENCHMARK).py $(or $(ARGUMENTS),--help)
