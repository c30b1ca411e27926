# From the repository's root:
#   docker build -f deploy/Dockerfile --target cpu  -t facetstream:0.1.0 .        serves; has no torch
#   docker build -f deploy/Dockerfile --target cuda -t facetstream:0.1.0-cuda .   also trains, and uses a GPU

FROM python:3.14-slim AS base

FROM base AS build
RUN apt-get update && apt-get install -y --no-install-recommends g++ && rm -rf /var/lib/apt/lists/*
# hnswlib would otherwise be compiled for the building machine's processor alone.
ENV HNSWLIB_NO_NATIVE=1 PIP_NO_CACHE_DIR=1
WORKDIR /src
COPY pyproject.toml README.md LICENSE ./
COPY facetstream facetstream
RUN python -m venv /opt/facetstream && /opt/facetstream/bin/pip install ".[aws,registry]"

# torch brings the CUDA libraries, so the host need only lend its driver.
FROM build AS build-cuda
RUN /opt/facetstream/bin/pip install ".[train]"

FROM base AS runtime
RUN groupadd --gid 10001 facetstream \
    && useradd --uid 10001 --gid 10001 --no-create-home --home-dir /data facetstream \
    && install -d -o facetstream -g facetstream /data /shop
# Keep /data between runs: it holds the sessions, and the kernels that the first start compiles.
ENV PATH=/opt/facetstream/bin:$PATH \
    FACETSTREAM_STATE=/data/state \
    NUMBA_CACHE_DIR=/data/cache/numba \
    XDG_CACHE_HOME=/data/cache
WORKDIR /data
USER 10001:10001
EXPOSE 8080
ENTRYPOINT ["facetstream"]
CMD ["--help"]

FROM runtime AS cuda
ENV NVIDIA_DRIVER_CAPABILITIES=compute,utility
COPY --from=build-cuda /opt/facetstream /opt/facetstream

FROM runtime AS cpu
COPY --from=build /opt/facetstream /opt/facetstream
