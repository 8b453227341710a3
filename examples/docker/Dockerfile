# Untested. Build it from the repository's root: docker build -f examples/docker/Dockerfile .
FROM python:3.12-slim
COPY pyproject.toml README.md LICENSE NOTICE /source/
COPY lineage_gql /source/lineage_gql
RUN pip install --no-cache-dir /source && rm -r /source && useradd --create-home lineage
USER lineage
WORKDIR /home/lineage
ENV LINEAGE_GQL_HOST=0.0.0.0 LINEAGE_GQL_LOG_FORMAT=json
EXPOSE 8086
HEALTHCHECK CMD ["python", "-c", "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8086/readyz')"]
ENTRYPOINT ["lineage-gql"]
CMD ["serve"]
