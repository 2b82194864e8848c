# One image for the driver, the scheduler, the workers and the workbench. From the repository's root:
#   docker build --file deploy/Dockerfile --tag gdask:0.1.0 .
# Any base with Python 3.11 or later and its venv module will do.
ARG BASE=docker.io/library/python:3.12-slim

FROM ${BASE} AS build
COPY . /source
RUN python3 -m venv /opt/gdask && /opt/gdask/bin/pip install --no-cache-dir \
    --constraint /source/deploy/constraints.txt "/source[dashboard]"

FROM ${BASE}
# The kernels are compiled for the CPU that builds the image. On another model numba compiles them again at
# their first use, with all the instructions that it has.
ENV PATH=/opt/gdask/bin:$PATH \
    HOME=/tmp \
    NUMBA_CACHE_DIR=/tmp/numba
COPY --from=build /opt/gdask /opt/gdask
COPY deploy/dask.yaml /etc/dask/gdask.yaml
COPY deploy/compile_kernels.sh deploy/entrypoint.sh /opt/gdask/
RUN sh /opt/gdask/compile_kernels.sh /opt/gdask/numba && install --directory --owner 10001 /verdicts

USER 10001:10001
WORKDIR /tmp
ENTRYPOINT ["sh", "/opt/gdask/entrypoint.sh"]
CMD ["gdask", "--help"]
