# From the root of a clone: docker build -f deploy/Dockerfile -t brigade .
FROM python:3.11-slim
COPY pyproject.toml constraints.txt README.md LICENSE /src/
COPY .claude-plugin /src/.claude-plugin
COPY agents /src/agents
COPY bin /src/bin
COPY brigade_mcp /src/brigade_mcp
COPY hooks /src/hooks
COPY skills /src/skills
RUN pip install --no-cache-dir -c /src/constraints.txt "/src[postgres]" \
    && useradd --system brigade \
    && install -d -o brigade -m 0700 /data
USER brigade
ENV BRIGADE_HOME=/data BRIGADE_KEYRING=off BRIGADE_HOST=0.0.0.0
VOLUME /data
EXPOSE 8787
ENTRYPOINT ["brigade"]
CMD ["serve", "--admin", "operator"]
