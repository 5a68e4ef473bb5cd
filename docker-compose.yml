# memdesk on one machine. docs/how-to/deploy.md explains it.
#
#   cp deploy/compose.env.example .env    # then fill in the three secrets
#   docker compose up --detach --build --wait
name: memdesk

x-container: &container
  restart: unless-stopped
  init: true
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  stop_grace_period: 30s
  logging:
    driver: local # It rotates, as the default does not.

x-settings: &settings
  MEMDESK_URL: redis://:${VALKEY_PASSWORD:?set it in .env}@valkey:6379/0
  MEMDESK_HOME: /var/lib/memdesk
  HF_HOME: /var/cache/memdesk
  MEMDESK_TIMEZONE: ${MEMDESK_TIMEZONE:-}
  MEMDESK_TIDY_AT: ${MEMDESK_TIDY_AT:-}
  MEMDESK_EMBEDDER: ${MEMDESK_EMBEDDER:-}
  MEMDESK_JUDGE: ${MEMDESK_JUDGE:-}
  MEMDESK_SUMMARISER: ${MEMDESK_SUMMARISER:-}
  MEMDESK_EXTRACTOR: ${MEMDESK_EXTRACTOR:-}
  MEMDESK_EXTRACTOR_INSTRUCTIONS: ${MEMDESK_EXTRACTOR_INSTRUCTIONS:-}
  MEMDESK_OPENAI_BASE_URL: ${MEMDESK_OPENAI_BASE_URL:-}
  MEMDESK_OPENAI_API_KEY: ${MEMDESK_OPENAI_API_KEY:-}

x-often: &often
  interval: 10s
  timeout: 5s
  retries: 3
  start_period: 60s

x-memdesk: &memdesk
  <<: *container
  build:
    context: .
    dockerfile: deploy/Dockerfile
    args:
      EXTRAS: ${MEMDESK_EXTRAS:-server,semantic}
  depends_on:
    valkey:
      condition: service_healthy
  # The home is shared, so that the workers' sweep replays what the API has spooled.
  volumes:
    - home:/var/lib/memdesk
    - models:/var/cache/memdesk

x-celery: &celery
  <<: *memdesk
  environment:
    <<: *settings
    MEMDESK_HEARTBEAT_FILE: /tmp/heartbeat
  healthcheck:
    <<: *often
    test: find "$$MEMDESK_HEARTBEAT_FILE" -mmin -1 | grep -q .

services:
  valkey:
    <<: *container
    image: valkey/valkey:9.1
    user: valkey
    environment:
      # Under this name the command-line client finds it too.
      REDISCLI_AUTH: ${VALKEY_PASSWORD:?set it in .env}
      MAXMEMORY: ${VALKEY_MAXMEMORY:-1gb}
    command:
      - sh
      - -c
      - |
        case $$REDISCLI_AUTH in *[!A-Za-z0-9._~-]*)
          echo "VALKEY_PASSWORD goes into a URL, so it may hold only letters, digits and . _ ~ -" >&2
          exit 1
        esac
        exec valkey-server - <<END
        bind 0.0.0.0
        port 6379
        requirepass $$REDISCLI_AUTH
        dir /data
        appendonly yes
        appendfsync always
        save ""
        maxmemory $$MAXMEMORY
        maxmemory-policy noeviction
        END
    ports: ["127.0.0.1:${VALKEY_PORT:-6379}:6379"]
    volumes: [data:/data]
    healthcheck:
      <<: *often
      start_period: 5m # A large store takes a while to load.
      test: valkey-cli -h 127.0.0.1 -p 6379 ping | grep -qx PONG

  review:
    <<: *celery
    command: [memdesk, worker, --queue=review, --concurrency=2]

  tidy:
    <<: *celery
    # One batch through a model already uses every core.
    command: [memdesk, worker, --queue=tidy, --concurrency=1]

  beat:
    <<: *celery
    command: [memdesk, beat, --schedule=/var/lib/memdesk/beat-schedule]

  flower:
    <<: *memdesk
    command: [memdesk, flower, --host=0.0.0.0, --port=5555]
    environment:
      <<: *settings
      MEMDESK_FLOWER_PASSWORD: ${MEMDESK_FLOWER_PASSWORD:?set it in .env}
    ports: ["127.0.0.1:${MEMDESK_FLOWER_PORT:-5555}:5555"]
    healthcheck:
      <<: *often
      test: [CMD, python, -c, &get "import sys, urllib.request as r; r.build_opener(r.ProxyHandler({})).open(sys.argv[1], timeout=4)",
             "http://127.0.0.1:5555/healthcheck"]

  api:
    <<: *memdesk
    command: [memdesk, serve, --host=0.0.0.0, --port=8765]
    environment:
      <<: *settings
      MEMDESK_TOKEN: ${MEMDESK_TOKEN:?set it in .env}
    ports: ["127.0.0.1:${MEMDESK_PORT:-8765}:8765"]
    healthcheck:
      <<: *often
      test: [CMD, python, -c, *get, "http://127.0.0.1:8765/readyz"]

volumes:
  data: # the store
  home: # the spool, and beat's schedule
  models:
