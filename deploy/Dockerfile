# Build from the top of the checkout: docker build --file deploy/Dockerfile .
FROM python:3.11-slim-bookworm AS build

# "server" alone leaves out torch and the local models.
ARG EXTRAS=server,semantic
ENV UV_NO_CACHE=1 UV_COMPILE_BYTECODE=1 UV_PYTHON_DOWNLOADS=never
WORKDIR /src

# Dependencies first, so that a change to the code does not fetch them again.
COPY pyproject.toml requirements.lock requirements-semantic.lock deploy/torch.lock ./
RUN pip install --no-cache-dir --constraint requirements.lock uv && uv venv /opt/memdesk
RUN uv pip install --python /opt/memdesk --torch-backend cpu --requirement pyproject.toml --extra "$EXTRAS" \
    --constraint requirements.lock --constraint requirements-semantic.lock --constraint torch.lock

COPY . .
RUN uv pip install --python /opt/memdesk --no-deps .


FROM python:3.11-slim-bookworm

# A new named volume takes its owner from the folder that it is mounted on, so the folders are made here.
RUN useradd --uid 10001 --user-group --no-create-home --home-dir /var/lib/memdesk --shell /usr/sbin/nologin memdesk \
    && install --directory --owner memdesk --group memdesk --mode 700 /var/lib/memdesk /var/cache/memdesk
COPY --from=build /opt/memdesk /opt/memdesk

ENV PATH=/opt/memdesk/bin:$PATH PYTHONUNBUFFERED=1 MEMDESK_HOME=/var/lib/memdesk HF_HOME=/var/cache/memdesk
USER 10001:10001
WORKDIR /var/lib/memdesk
CMD ["memdesk", "worker"]
