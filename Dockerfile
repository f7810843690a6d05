ARG BASE=docker.io/library/python:3.11-slim-bookworm

FROM ${BASE} AS build
# For a machine without internet: PIP_NO_INDEX=1, and the address of a page that lists the wheels. Podman and Buildah
# can also mount a folder of them with --volume, which docker build cannot.
ARG PIP_NO_INDEX=0
ARG PIP_FIND_LINKS
ENV PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1
WORKDIR /source
COPY requirements.txt .
RUN python -m venv /opt/pathtracer \
    && /opt/pathtracer/bin/pip install --requirement requirements.txt \
    && cd /opt/pathtracer/lib/python*/site-packages \
    && find matplotlib numba pandas scipy sklearn -type d -name tests -prune -exec rm -r {} +
COPY . .
RUN /opt/pathtracer/bin/pip install --no-deps .

FROM ${BASE}
RUN useradd --uid 10001 --create-home pathtracer && install -d -m 700 -o pathtracer -g pathtracer /data
COPY --from=build /opt/pathtracer /opt/pathtracer
ENV PATH=/opt/pathtracer/bin:$PATH \
    MALLOC_ARENA_MAX=1 \
    NUMBA_CACHE_DIR=/home/pathtracer/kernels \
    PATHTRACER_DATA_DIR=/data \
    PATHTRACER_HOST=0.0.0.0 \
    PATHTRACER_PORT=8050
USER 10001:10001
WORKDIR /home/pathtracer
RUN python -m pathtracer_core.worker.warming
VOLUME /data
EXPOSE 8050
HEALTHCHECK --interval=30s --timeout=10s --start-period=30s \
    CMD ["python", "-c", "import http.client as h, os; c = h.HTTPConnection('127.0.0.1', int(os.environ['PATHTRACER_PORT'])); c.request('GET', '/healthz'); assert c.getresponse().status == 200"]
CMD ["pathtracer", "serve"]
