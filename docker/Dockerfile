# Two images, `cpu` and `cuda`. Torch's wheels bring their own CUDA, so the host needs only NVIDIA's driver and runtime.
FROM python:3.12-slim-bookworm AS base
# kenlm is built from source.
# hadolint ignore=DL3008
RUN apt-get update \
    && apt-get install -y --no-install-recommends build-essential cmake curl \
    && rm -rf /var/lib/apt/lists/* \
    && pip install --no-cache-dir 'uv>=0.8,<1'
ENV UV_COMPILE_BYTECODE=1 UV_NO_CACHE=1 UV_SYSTEM_PYTHON=1 \
    XDG_CACHE_HOME=/cache NUMBA_CACHE_DIR=/cache/numba MPLCONFIGDIR=/cache/matplotlib
COPY pyproject.toml README.md /source/
COPY conf /source/conf
COPY tedasr /source/tedasr
RUN install -d -m 1777 /cache /data
WORKDIR /data
ENTRYPOINT ["tedasr"]

FROM base AS cpu
RUN uv pip install --torch-backend=cpu '/source[encoder,sweep]'

FROM base AS cuda
# k2 is built against one torch. Choose a version that k2's index has.
ARG TORCH=2.11.0
SHELL ["/bin/bash", "-o", "pipefail", "-c"]
RUN uv pip install --torch-backend=cu128 "torch==${TORCH}" '/source[encoder,sweep]' \
    && NUMBA_CACHE_DIR=/tmp/numba tedasr doctor | tail -n 1 | bash
