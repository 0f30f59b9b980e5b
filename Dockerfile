# Two targets: `cuda` (the default) and `cpu`. CUDA and cuDNN come as locked wheels and the NVIDIA
# Container Toolkit supplies the driver, so both start from the same small base.

# `make lock` keeps this the same as .python-version.
ARG PYTHON=3.14

FROM python:${PYTHON}-slim-bookworm AS wheel
WORKDIR /src
COPY deploy/build.lock ./
RUN pip install --no-cache-dir --require-hashes --requirement build.lock
COPY pyproject.toml README.md LICENSE ./
COPY model model
COPY index index
COPY service service
RUN pip wheel --no-cache-dir --no-deps --no-build-isolation --wheel-dir /wheels .

FROM python:${PYTHON}-slim-bookworm AS base
# The tracker's library imports OpenCV, whose wheel links to these.
# hadolint ignore=DL3008
RUN apt-get update \
    && apt-get install --yes --no-install-recommends libgl1 libglib2.0-0 \
    && rm -rf /var/lib/apt/lists/*
RUN useradd --uid 10001 --no-create-home passerby \
    && install --directory --owner passerby --mode 0700 /data
ENV HOME=/tmp \
    PASSERBY_HOST=0.0.0.0 \
    PASSERBY_PORT=8000 \
    PASSERBY_DATA_DIR=/data \
    PASSERBY_STATE_DIR=/data/sources
VOLUME /data
EXPOSE 8000
HEALTHCHECK --interval=15s --timeout=10s --start-period=120s \
    CMD ["python", "-c", "import httpx, os; httpx.get(f\"http://127.0.0.1:{os.environ['PASSERBY_PORT']}/readyz\", trust_env=False).raise_for_status()"]
ENTRYPOINT ["passerby"]
CMD ["serve"]

FROM base AS cpu
COPY deploy/cpu.lock deploy/extras.lock /opt/passerby/
RUN pip install --no-cache-dir --require-hashes \
    --requirement /opt/passerby/cpu.lock --requirement /opt/passerby/extras.lock
RUN --mount=from=wheel,source=/wheels,target=/wheels \
    pip install --no-cache-dir --no-deps /wheels/*.whl
ENV PASSERBY_DEVICE=cpu
USER 10001

FROM base AS cuda
COPY deploy/gpu.lock deploy/extras.lock /opt/passerby/
RUN pip install --no-cache-dir --require-hashes \
    --requirement /opt/passerby/gpu.lock --requirement /opt/passerby/extras.lock
RUN --mount=from=wheel,source=/wheels,target=/wheels \
    pip install --no-cache-dir --no-deps /wheels/*.whl
# On Blackwell, FAISS's kernels are compiled at first use. The cache keeps them between starts.
ENV PASSERBY_DEVICE=cuda \
    CUDA_CACHE_PATH=/data/cuda-cache \
    CUDA_CACHE_MAXSIZE=4294967296 \
    NVIDIA_DRIVER_CAPABILITIES=compute,utility
USER 10001
