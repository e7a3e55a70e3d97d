PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
LIBRARIES := .venv-libraries

.PHONY: demo test test-libraries soak lint docs bench

# Trains a player, scores it against random and greedy, and leaves it in a new folder in runs/.
demo: $(VENV)/.train
	$(BIN)/durak train --config experiments/configs/demo.toml

test: $(VENV)/.dev
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadfile

# RLlib, TorchRL and Tianshou have their own environment, since they hold other packages back.
test-libraries: $(LIBRARIES)/.installed $(VENV)/.dev
	$(LIBRARIES)/bin/pytest -m libraries -rP tests/examples/test_libraries.py
	npm install --prefix examples/bots
	$(BIN)/pytest -m libraries tests/agents/external

soak: $(VENV)/.dev
	NUMBA_BOUNDSCHECK=1 DURAK_SOAK_GAMES=10000000 DURAK_SOAK_POSITIONS=400000 \
		$(BIN)/pytest -rP tests/env/engine/test_soak.py tests/env/engine/test_soak_positions.py
	DURAK_FUZZ=50 $(BIN)/pytest tests/fuzz
	$(BIN)/pytest -m soak tests

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# The manual and the API reference, as a site in build/site. A broken link fails the build.
docs: $(VENV)/.docs
	$(BIN)/python docs/build.py

bench: $(VENV)/.bench
	$(BIN)/durak bench

$(VENV)/.train: EXTRAS = train,web
$(VENV)/.dev: EXTRAS = train,web,render,openspiel,llm,ray,dev
$(VENV)/.docs: EXTRAS = docs
$(VENV)/.bench: EXTRAS = bench
$(VENV)/.train $(VENV)/.dev $(VENV)/.docs $(VENV)/.bench: pyproject.toml constraints.txt
	test -x $(BIN)/pip || $(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --constraint constraints.txt --editable ".[$(EXTRAS)]"
	touch $@

$(LIBRARIES)/.installed: pyproject.toml constraints.txt examples/libraries/requirements.txt
	test -x $(LIBRARIES)/bin/pip || $(PYTHON) -m venv $(LIBRARIES)
	$(LIBRARIES)/bin/pip install --no-compile --constraint constraints.txt --editable . pytest \
		--requirement examples/libraries/requirements.txt
	touch $@
