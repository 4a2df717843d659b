PYTHON ?= python3
BIN := .venv/bin
EXTRAS := mujoco,box2d,atari,minatar,offline,teams,games,chess,ray,launchers,video,export,tensorboard,dashboard,dev

.PHONY: train test setup lint docs results results-check results-sb3 bench

train: .venv/core.stamp
	$(BIN)/python train.py algo=dppo env=pendulum

test: setup
	$(BIN)/python -m pytest -q -n 2 --dist loadgroup

setup: .venv/extras.stamp

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# The manual as a searchable site. `.venv/bin/mkdocs serve` shows it.
docs: setup
	$(BIN)/mkdocs build

# ONLY=ppo reruns the proofs whose names match; finished runs are kept.
# Without ONLY, it also runs the slow tests.
results: .venv/envpool.stamp
	$(BIN)/python -m proofs "$(ONLY)"
	test -n "$(ONLY)" || $(BIN)/python -m pytest -q -n 2 -m slow

# Lists the rows of docs/results.md that are stale or missing, and trains nothing.
results-check: setup
	$(BIN)/python -m proofs --check "$(ONLY)"

# Stable-Baselines3's defaults, for the table of our defaults. It takes about an hour.
results-sb3: .venv-peers/stamp
	.venv-peers/bin/python -m proofs.sb3_defaults "$(ONLY)"

# ONLY=peers reruns one table. The peers get an environment of their own.
bench: setup .venv-peers/stamp
	$(BIN)/python -m benchmarks $(ONLY)

.venv-peers/stamp: benchmarks/peers.txt
	$(PYTHON) -m venv .venv-peers
	.venv-peers/bin/python -m pip install -q -r $<
	touch $@

.venv/core.stamp: pyproject.toml constraints.txt
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install -q -c constraints.txt -e .
	touch $@

.venv/extras.stamp: .venv/core.stamp
	$(BIN)/python -m pip install -q -c constraints.txt -e '.[$(EXTRAS)]'
	touch $@

.venv/envpool.stamp: .venv/extras.stamp
	$(BIN)/python -m pip install -q -c constraints.txt -e '.[envpool]'
	touch $@
