# Any image with Python 3.11 or later and its venv module will do.
ARG BASE_IMAGE=python:3.11-slim-bookworm

FROM ${BASE_IMAGE} AS build
RUN python3 -m venv /opt/matinee
COPY requirements.txt /source/
RUN /opt/matinee/bin/pip install --no-cache-dir -r /source/requirements.txt
COPY . /source
RUN /opt/matinee/bin/pip install --no-cache-dir --no-deps /source

FROM ${BASE_IMAGE}
RUN useradd --uid 10001 --no-create-home matinee && install -d -o matinee -g matinee /data
COPY --from=build /opt/matinee /opt/matinee
ENV PATH=/opt/matinee/bin:$PATH \
    MATINEE_HOST=0.0.0.0 \
    MATINEE_IN_CONTAINER=true \
    NUMBA_CACHE_DIR=/data/.compiled \
    PYTHONUNBUFFERED=1
USER 10001
# The default home, ./data, is then the volume.
WORKDIR /
VOLUME /data
EXPOSE 8000
HEALTHCHECK --interval=15s --timeout=5s --start-period=2m \
    CMD ["python", "-c", "import http.client as h; from app.settings import Settings; c = h.HTTPConnection('127.0.0.1', Settings.load().port); c.request('GET', '/health'); raise SystemExit(c.getresponse().status != 200)"]
ENTRYPOINT ["matinee"]
CMD ["serve"]
