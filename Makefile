PYTHON ?= python3

# `make run` serves on CUDA where a driver answers. That takes an environment of its own: the CPU
# and GPU builds of ONNX Runtime and FAISS overwrite each other's files.
SERVING ?= $(shell nvidia-smi -L >/dev/null 2>&1 && echo .venv-gpu || echo .venv)

.PHONY: run install test test-gpu lint lock

run: $(SERVING)/.serving
	exec $(SERVING)/bin/passerby serve $(ARGS)

install: .venv/.everything

# The tests start Python many times, so they keep its bytecode whatever the environment says.
# Many wait for a server, so three workers keep two cores busy.
test: install
	PYTHONDONTWRITEBYTECODE= .venv/bin/pytest --numprocesses 3 --dist worksteal $(ARGS)

test-gpu:
	@nvidia-smi -L || { echo "make test-gpu needs an NVIDIA GPU, and none answers." >&2; exit 1; }
	@test -d "$(PASSERBY_MARKET1501)" || { echo "Set PASSERBY_MARKET1501 to that set's folder." >&2; exit 1; }
	$(MAKE) .venv-gpu/.serving
	.venv-gpu/bin/pip install --quiet hypothesis pytest
	.venv-gpu/bin/passerby doctor --device cuda
	.venv-gpu/bin/pytest -m gpu tests/index tests/model/test_runtime.py tests/end_to_end/test_server.py
	.venv-gpu/bin/python -m benchmarks.market1501 "$(PASSERBY_MARKET1501)" --device cuda
	.venv-gpu/bin/python -m benchmarks.speed "$(PASSERBY_MARKET1501)" --device cuda

lint: install
	.venv/bin/ruff check
	.venv/bin/ruff format --check
	.venv/bin/mypy
	.venv/bin/lint-imports
	.venv/bin/hadolint Dockerfile
	.venv/bin/kubernetes-validate --strict deploy/kubernetes/*.yml

LOCK = .venv/bin/uv pip compile pyproject.toml --quiet --generate-hashes --python-version 3.11 \
	--custom-compile-command "make lock"

lock: install
	$(LOCK) --extra cpu --universal --output-file deploy/cpu.lock
	$(LOCK) --extra gpu --python-platform x86_64-manylinux_2_36 --output-file deploy/gpu.lock
	$(LOCK) --extra postgres --extra milvus --extra frigate --extra video \
		--python-platform x86_64-manylinux_2_36 \
		--constraint deploy/cpu.lock --constraint deploy/gpu.lock --output-file deploy/extras.lock

.venv/.serving: deploy/cpu.lock
.venv-gpu/.serving: deploy/gpu.lock
.venv/.serving .venv-gpu/.serving: pyproject.toml
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/pip install --quiet --require-hashes --requirement $(filter %.lock,$^)
	$(@D)/bin/pip install --quiet --no-deps --editable .
	touch $@

.venv/.everything: .venv/.serving
	.venv/bin/pip install --quiet --editable ".[cpu,train,report,tracks,frigate,video,postgres,milvus,dev]" torch==2.13.0
	touch $@
