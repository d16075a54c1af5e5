# From the repository's root: docker build --file deploy/Dockerfile --tag reviewpulse:0.1.0 .
FROM python:3.14-slim-trixie AS build
WORKDIR /src
COPY . .
# pip compiles the bytecode, because a read-only container cannot write it at run time.
RUN python -m venv --without-pip /opt/reviewpulse \
    && python -m pip --python /opt/reviewpulse/bin/python install \
        --no-cache-dir --compile --constraint constraints.txt ".[avro]"

FROM python:3.14-slim-trixie
COPY --from=build /opt/reviewpulse /opt/reviewpulse
ENV PATH=/opt/reviewpulse/bin:$PATH \
    REVIEWPULSE_METRICS_HOST=0.0.0.0 \
    REVIEWPULSE_METRICS_PORT=9464
# A numeric ID, since Kubernetes cannot check runAsNonRoot against a name.
USER 10001:10001
EXPOSE 9464
HEALTHCHECK --interval=15s --timeout=5s --start-period=60s \
    CMD ["python", "-c", "import http.client, os; c = http.client.HTTPConnection('127.0.0.1', int(os.environ['REVIEWPULSE_METRICS_PORT'])); c.request('GET', '/readyz'); raise SystemExit(c.getresponse().status != 200)"]
ENTRYPOINT ["reviewpulse"]
CMD ["run"]
