# Untested. From the repository's root, build it, make a first key, and serve:
#
#   docker build -f examples/docker/Dockerfile -t lineage-gql .
#   docker run --rm -v lineage:/data lineage-gql keys create --role admin
#   docker run -v lineage:/data -p 127.0.0.1:8086:8086 lineage-gql
FROM python:3.12-slim
COPY pyproject.toml README.md LICENSE NOTICE /source/
COPY lineage_gql /source/lineage_gql
RUN pip install --no-cache-dir /source && rm -r /source && useradd --create-home lineage \
    && install -d -o lineage /data
USER lineage
WORKDIR /home/lineage
VOLUME /data
ENV LINEAGE_GQL_DATABASE=/data/lineage.db LINEAGE_GQL_HOST=0.0.0.0 LINEAGE_GQL_LOG_FORMAT=json
EXPOSE 8086
HEALTHCHECK CMD ["python", "-c", "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8086/readyz')"]
ENTRYPOINT ["lineage-gql"]
CMD ["serve"]
