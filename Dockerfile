FROM python:3.11.13-slim-bookworm AS build
WORKDIR /src
COPY . .
RUN python -m venv /opt/truecount
RUN /opt/truecount/bin/pip install --no-cache-dir --constraint requirements-dev.txt .
# The image always uses a ClickHouse server, and the embedded engine would be most of its size.
RUN /opt/truecount/bin/pip uninstall --yes chdb chdb-core pyarrow

FROM python:3.11.13-slim-bookworm
COPY --from=build /opt/truecount /opt/truecount
ENV PATH=/opt/truecount/bin:$PATH PYTHONUNBUFFERED=1
USER nobody
EXPOSE 8420
CMD ["truecount", "serve", "--host", "0.0.0.0"]
