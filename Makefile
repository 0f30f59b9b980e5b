# Any Python 3 will do here, as it only installs uv. uv then finds or downloads the Python that
# .python-version names. `make UV=uv` uses a uv that you have already.
PYTHON ?= python3
OWN_UV = .uv/bin/uv
export UV ?= $(OWN_UV)
INSTALLER = $(filter $(OWN_UV),$(UV))

# `make run` serves on CUDA where a driver answers. That takes an environment of its own: the CPU
# and GPU builds of ONNX Runtime and FAISS overwrite each other's files.
SERVING ?= $(shell nvidia-smi -L >/dev/null 2>&1 && echo .venv-gpu || echo .venv)
SERVING_LOCK = deploy/$(if $(filter .venv-gpu,$(SERVING)),gpu,cpu).lock

.PHONY: run serving extras install test test-gpu lint lint-page lock

run: serving
	@exec $(SERVING)/bin/passerby serve $(ARGS)

serving: $(INSTALLER)
	@deploy/install.sh $(SERVING) $(SERVING_LOCK)

extras: serving
	@deploy/install.sh $(SERVING) deploy/extras.lock

install: $(INSTALLER)
	@deploy/install.sh .venv deploy/dev.lock

# The tests start Python many times, so they keep its bytecode whatever the environment says.
# Many wait for a server, so three workers keep two cores busy.
test: install
	PYTHONDONTWRITEBYTECODE= .venv/bin/pytest --numprocesses 3 --dist worksteal $(ARGS)

test-gpu: $(INSTALLER)
	@nvidia-smi -L || { echo "make test-gpu needs an NVIDIA GPU, and none answers." >&2; exit 1; }
	@test -d "$(PASSERBY_MARKET1501)" || { echo "Set PASSERBY_MARKET1501 to that set's folder." >&2; exit 1; }
	@deploy/install.sh .venv-gpu deploy/gpu.lock
	@deploy/install.sh .venv-gpu deploy/gpu-tests.lock
	.venv-gpu/bin/passerby doctor --device cuda
	.venv-gpu/bin/pytest -m gpu tests/index tests/model/test_runtime.py tests/end_to_end/test_server.py
	.venv-gpu/bin/python -m benchmarks.market1501 "$(PASSERBY_MARKET1501)" --device cuda
	.venv-gpu/bin/python -m benchmarks.speed "$(PASSERBY_MARKET1501)" --device cuda

lint: install lint-page
	.venv/bin/ruff check
	.venv/bin/ruff format --check
	.venv/bin/mypy
	.venv/bin/lint-imports
	.venv/bin/hadolint Dockerfile
	.venv/bin/kubernetes-validate --strict deploy/kubernetes/*.yml

lint-page: install node_modules/.package-lock.json
	@mkdir -p build
	.venv/bin/python -m service.api.description > build/openapi.json
	npm run --silent check

node_modules/.package-lock.json: package-lock.json
	npm ci --ignore-scripts --no-audit --no-fund

# Each lock keeps the versions that it has, unless ARGS=--upgrade is given. The locks that go into
# one environment agree on every package that they share.
VERSION = $(shell cat .python-version)
LOCK = $(UV) pip compile --quiet --generate-hashes --only-binary :all: --python-version $(VERSION) \
	--custom-compile-command "make lock" $(ARGS)
LINUX = --python-platform x86_64-manylinux_2_36
AGREE = --constraint deploy/dev.lock
SERVED = --extra postgres --extra milvus --extra frigate --extra video
EVERYTHING = $(SERVED) --extra cpu --extra train --extra report --extra tracks --extra dev

lock: $(INSTALLER)
	$(LOCK) pyproject.toml $(EVERYTHING) --group build --universal -o deploy/dev.lock
	$(LOCK) pyproject.toml --extra cpu --universal $(AGREE) -o deploy/cpu.lock
	$(LOCK) pyproject.toml $(SERVED) --universal $(AGREE) -o deploy/extras.lock
	$(LOCK) pyproject.toml --extra gpu $(LINUX) --constraint deploy/cpu.lock -o deploy/gpu.lock
	$(LOCK) --group gpu-tests $(LINUX) $(AGREE) -o deploy/gpu-tests.lock
	$(LOCK) --group build --universal $(AGREE) -o deploy/build.lock
	$(LOCK) --group installer --universal -o deploy/installer.lock
	sed -i 's/^ARG PYTHON=.*/ARG PYTHON=$(VERSION)/' Dockerfile

# From the root folder, because pyenv's python3 fails in this one if it lacks .python-version's.
$(OWN_UV): deploy/installer.lock
	@echo "Installing uv in .uv" >&2
	@rm -rf .uv
	@cd / && $(PYTHON) -m venv "$(CURDIR)/.uv" >/dev/null 2>&1 || { \
		echo "Install Python 3 with its venv module (python3-venv on Debian), or uv and run make UV=uv." >&2; exit 1; }
	@.uv/bin/pip install --quiet --disable-pip-version-check --require-hashes --requirement $<
	@touch $@
