FROM python:3.11-slim AS build
RUN python -m venv /opt/driftboard
WORKDIR /source
COPY requirements/run.txt .
RUN /opt/driftboard/bin/pip install --no-cache-dir --requirement run.txt
COPY pyproject.toml README.md ./
COPY driftboard driftboard
COPY apps apps
COPY static static
RUN /opt/driftboard/bin/pip install --no-cache-dir --no-deps .

FROM python:3.11-slim
COPY --from=build /opt/driftboard /opt/driftboard
RUN useradd --uid 10001 --home-dir /data --create-home driftboard
ENV PATH=/opt/driftboard/bin:$PATH DRIFTBOARD_DATA_DIR=/data
USER 10001
WORKDIR /data
EXPOSE 8000
ENTRYPOINT ["driftboard"]
CMD ["serve", "--host", "0.0.0.0"]
