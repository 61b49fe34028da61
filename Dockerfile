FROM python:3.11-slim AS build
WORKDIR /source
COPY pyproject.toml constraints.txt README.md LICENSE ./
COPY app app
COPY migrations migrations
RUN python -m venv /opt/triagebox \
    && /opt/triagebox/bin/pip install --no-cache-dir --constraint constraints.txt .
# The embedding model goes into the image, so that a container needs no model hub.
RUN /opt/triagebox/bin/hf download Xenova/all-MiniLM-L6-v2 onnx/model_quantized.onnx tokenizer.json \
    --local-dir /opt/model

FROM python:3.11-slim
# `scan` reads a clone with git.
RUN apt-get update && apt-get install --yes --no-install-recommends git && rm -rf /var/lib/apt/lists/*
RUN useradd --system --uid 10001 --create-home --home-dir /data triagebox
COPY --from=build /opt/triagebox /opt/triagebox
COPY --from=build --chmod=755 /opt/model /opt/model
ENV PATH=/opt/triagebox/bin:$PATH \
    TRIAGEBOX_DATA_DIR=/data \
    TRIAGEBOX_EMBEDDINGS=/opt/model \
    TRIAGEBOX_LOG_FORMAT=json
USER 10001
WORKDIR /data
EXPOSE 8000
HEALTHCHECK --interval=30s --timeout=5s --start-period=30s \
    CMD ["python", "-c", "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/readyz', timeout=4)"]
ENTRYPOINT ["triagebox"]
CMD ["serve", "--host", "0.0.0.0"]
