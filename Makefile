# Needs only make and Python 3.11 or later. To pick the interpreter: make demo PYTHON=python3.13
PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check -c constraints.txt
REQUIREMENTS := pyproject.toml constraints.txt
# By test-upgrade and test-wheel.
RUN_ELSEWHERE := --ignore tests/upgrades/from_release --ignore tests/docs/test_install.py
# Some images set it, and then every process that a test starts compiles the package again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-slow test-engines test-upgrade test-wheel bench lint docs constraints

demo: .venv/.installed
	@$(BIN)/impact-review demo

# Most tests wait on servers, so four at a time suit two cores.
test: .venv/.installed-dev
	$(BIN)/pytest -n 4 --dist worksteal -m 'not slow' $(RUN_ELSEWHERE)

# Simulations, benchmarks, installs, weeks of watching, and long runs in real time.
# The wheel is tested with no extras, so its one test that can use an extra runs here as well.
test-slow: .venv/.installed-dev
	$(BIN)/pytest -n 4 --dist worksteal -m slow $(RUN_ELSEWHERE)
	$(BIN)/pytest tests/docs/test_install.py -k dbt

# Other databases, dbt, PgBouncer and TLS. Installs what is missing, which at first needs root.
test-engines: .engines/.installed .engines/dbt/.installed
	tests/engines/run

# Takes each release from git's history, and upgrades a team from it to this checkout.
test-upgrade: .venv/.installed-dev
	$(BIN)/pytest -n 2 --dist loadfile tests/upgrades/from_release

# Installs a built wheel, with no extras, outside the checkout, and plays the tutorial against it.
test-wheel: .venv/.installed-dev
	@set -e; scratch=$$(mktemp -d); trap 'rm -rf "$$scratch"' EXIT; \
	$(BIN)/python -m pip wheel --quiet --disable-pip-version-check --no-deps -w "$$scratch" .; \
	$(PYTHON) -m venv "$$scratch/env"; \
	"$$scratch/env/bin/python" -m pip install --quiet --disable-pip-version-check \
	  -c constraints.txt "$$scratch"/*.whl; \
	IMPACT_REVIEW_TEST_BIN="$$scratch/env/bin" $(BIN)/pytest -n 2 tests/docs/test_install.py

bench: .venv/.installed-dev
	$(BIN)/python -m benchmarks.speed

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/.installed-dev
	$(BIN)/python -m tests.docs.reference

# Resolves pyproject.toml afresh in a throwaway environment, so nothing installed by hand is pinned.
# The warehouses' drivers are resolved too, since they hold protobuf and python-dateutil back.
# Run it on the oldest supported Python: newer ones resolve to releases the oldest cannot install.
constraints:
	@set -e; scratch=$$(mktemp -d); trap 'rm -rf "$$scratch"' EXIT; \
	$(PYTHON) -m venv "$$scratch"; \
	"$$scratch/bin/python" -m pip install --quiet --disable-pip-version-check -e '.[dev,engines]'; \
	"$$scratch/bin/python" -m pip freeze --exclude-editable > "$$scratch/pins"; \
	{ echo '# The versions that the tests ran against. Regenerate with `make constraints`.'; \
	  cat "$$scratch/pins"; } > constraints.txt

.venv/bin/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null || { \
	  echo "impact-review needs Python 3.11 or later, and $(PYTHON) is" \
	    "$$($(PYTHON) --version 2>/dev/null || echo 'missing or too old')." \
	    "Install a newer one, or name it: make $(MAKECMDGOALS) PYTHON=python3.11" >&2; exit 1; }
	$(PYTHON) -m venv .venv

.engines/.installed: $(REQUIREMENTS)
	tests/engines/install-debian-packages
	$(PYTHON) -m venv .engines/venv
	.engines/venv/bin/python -m pip install --quiet --disable-pip-version-check \
	  -c constraints.txt -e '.[dev,engines]'
	@touch $@

# dbt's own bounds conflict with constraints.txt. From 1.12, installing it downloads a binary.
.engines/dbt/.installed:
	$(PYTHON) -m venv .engines/dbt
	.engines/dbt/bin/python -m pip install --quiet --disable-pip-version-check \
	  'dbt-metricflow[dbt-duckdb]==0.15.0' 'dbt-core>=1.11,<1.12'
	@touch $@

.venv/.installed: $(REQUIREMENTS) | .venv/bin/pip
	@echo "Installing impact-review into .venv; the first time takes a minute or two"
	$(INSTALL) -e .
	@touch $@

.venv/.installed-dev: $(REQUIREMENTS) | .venv/bin/pip
	@echo "Installing impact-review and its test tools into .venv"
	$(INSTALL) -e '.[dev]'
	@touch $@ .venv/.installed
