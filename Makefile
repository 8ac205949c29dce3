# The project's tasks. Run them in the environment that `make install` fills.
BENCHMARK ?= coding

.PHONY: install format lint types test check installs benchmark

install:
	pip install -q --no-compile -c constraints.txt -e ".[dev]"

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

installs:
	for kind in light lowest highest; do scripts/check_install.sh $$kind || exit; done

# make benchmark BENCHMARK=screening ARGUMENTS=tables
benchmark:
	python scripts/benchmarks/$(BENCHMARK).py $(or $(ARGUMENTS),--help)
