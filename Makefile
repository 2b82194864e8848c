PYTHON ?= python3
BIN := .venv/bin
# The S3 server and the Kubernetes tools that some tests run. Without them, those tests are skipped.
PROGRAMS := minio-server etcd kubernetes-server kubernetes-client kustomize
# Test processes. Each starts Dask clusters of its own; 0 runs the tests in pytest's own process.
JOBS ?= 2

.PHONY: demo test lint kernels programs browser chromium

demo: .venv/installed
	$(BIN)/gdask demo

test: .venv/installed kernels programs
	$(BIN)/pytest -n $(JOBS) --dist loadfile

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Or else each test process would compile them for itself.
kernels: .venv/installed
	$(BIN)/python -m gdask.precompiling

programs: .venv/pyvenv.cfg
	@if [ "$$(cat .venv/programs/installed 2>/dev/null)" = "$(PROGRAMS)" ]; then :; \
	elif command -v micromamba >/dev/null && micromamba create --quiet --yes --prefix "$(CURDIR)/.venv/programs" \
		--override-channels --channel conda-forge $(PROGRAMS); then echo "$(PROGRAMS)" >.venv/programs/installed; \
	else echo "Going on without $(PROGRAMS): micromamba is missing, or could not install them." >&2; fi

# What the workbench's tests need: Debian's Chromium, Mirador, and the models made from IIIF's schema. Those
# lie apart, since their package would hold Pillow back.
browser: .venv/installed chromium
	@test -d .venv/iiif/iiif_prezi3 || $(BIN)/pip install --quiet --no-deps --target .venv/iiif "iiif-prezi3==3.1.*"
	@cd .venv && { test -s mirador.min.js || tar -xzf "$$(npm pack --silent --ignore-scripts mirador@4.0.0)" --strip-components=2 package/dist/mirador.min.js; }

chromium:
	@command -v chromium >/dev/null || { apt-get update -qq && apt-get install -qq --no-install-recommends chromium fonts-dejavu-core >/dev/null; }

.venv/pyvenv.cfg:
	$(PYTHON) -m venv .venv

# pip would compile the libraries on one processor, with their tests, and leave gdask out.
.venv/installed: pyproject.toml .venv/pyvenv.cfg
	$(BIN)/pip install --quiet --no-compile --editable ".[dev]"
	-$(BIN)/python -m compileall -qq -j 0 -x /tests/ gdask .venv/lib
	touch $@
