# From the repository's root: docker build --file infra/Dockerfile --target scorer --tag covertrace-scorer .
FROM python:3.11-slim-bookworm AS runtime
COPY constraints.txt /opt/
ENV PIP_CONSTRAINT=/opt/constraints.txt PIP_NO_CACHE_DIR=1 PIP_ROOT_USER_ACTION=ignore

FROM runtime AS wheel
COPY . /src
RUN pip wheel --no-deps --wheel-dir /wheel /src

# No torch, no openai and no model. The other images build on this one.
FROM runtime AS inference
RUN --mount=from=wheel,source=/wheel,target=/wheel \
    pip install /wheel/covertrace-*.whl \
    && useradd --uid 10001 --user-group --home-dir /var/lib/covertrace --create-home covertrace
ENV COVERTRACE_HOME=/var/lib/covertrace COVERTRACE_METRICS_HOST=0.0.0.0 COVERTRACE_METRICS_PORT=9400
USER 10001:10001
WORKDIR /var/lib/covertrace
ENTRYPOINT ["covertrace"]
CMD ["run", "inference"]

# The model is in the image, so a scorer needs no network but its broker. LightGBM needs OpenMP.
FROM inference AS scorer
USER 0
ENV HF_HOME=/opt/model
RUN apt-get update \
    && apt-get install --yes --no-install-recommends libgomp1 \
    && rm -rf /var/lib/apt/lists/*
RUN python -c "from covertrace.models.clauses.folder import open_folder; \
from covertrace.models.encoders.encoder import CONFIG, TOKENIZER, WEIGHTS; \
from covertrace.models.retrieval.model import Model; \
[model.encoder.file(name) for model in (Model.open(), open_folder()) for name in (CONFIG, TOKENIZER, WEIGHTS)]" \
    && chmod -R a+rX /opt/model
ENV HF_HUB_OFFLINE=1 COVERTRACE_RETRIEVER_DEVICE=cpu
USER 10001:10001
CMD ["run", "scorer"]

# torch's Linux wheel brings the CUDA libraries, and the NVIDIA container runtime brings the driver, which for CUDA 13
# must be 580 or later. Triton compiles its launchers in C as it runs. With no GPU, this image stops at once.
FROM scorer AS scorer-cuda
USER 0
RUN apt-get update \
    && apt-get install --yes --no-install-recommends gcc libc6-dev \
    && rm -rf /var/lib/apt/lists/* \
    && pip install "covertrace[torch]"
ENV COVERTRACE_RETRIEVER_DEVICE=cuda NVIDIA_DRIVER_CAPABILITIES=compute,utility NVIDIA_REQUIRE_CUDA="cuda>=13.0"
USER 10001:10001

# The builder, the console and the commands. The console ranks a plan's provisions too. tesseract reads scanned plans.
FROM scorer AS app
USER 0
RUN apt-get update \
    && apt-get install --yes --no-install-recommends tesseract-ocr \
    && rm -rf /var/lib/apt/lists/* \
    && pip install "covertrace[console,llm,postgres]"
USER 10001:10001
CMD ["--help"]
