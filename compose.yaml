# Each service in a container of its own. See docs/deployment.md.
name: patchseek

x-service: &service
  build: .
  init: true
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  depends_on:
    redis:
      condition: service_healthy
  environment: &environment
    PATCHSEEK_REDIS_URL: redis://:${REDIS_PASSWORD:?choose a password of letters and digits}@redis:6379/0
    PATCHSEEK_STORE_URL: ${PATCHSEEK_STORE_URL:-/store}
    # These are passed on if they are set.
    AWS_ENDPOINT_URL:
    AWS_DEFAULT_REGION:
    AWS_ACCESS_KEY_ID:
    AWS_SECRET_ACCESS_KEY:
    HF_ENDPOINT:
    PATCHSEEK_LOG_LEVEL:

x-images: &images
  type: bind
  source: ${IMAGES:?name the folder of images}
  target: /images
  read_only: true
  bind:
    create_host_path: false

x-probe: &probe
  interval: 30s
  timeout: 20s
  start_period: 60s

services:
  redis:
    image: redis:7-alpine
    user: redis
    restart: unless-stopped
    # It holds only jobs in flight, which the gateway sends again.
    command: [redis-server, --port, "6379", --requirepass, "${REDIS_PASSWORD}", --save, ""]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD}
    healthcheck:
      test: [CMD, redis-cli, -e, -p, "6379", ping]
      interval: 5s

  gateway:
    <<: *service
    command: [gateway, /images]
    environment:
      <<: *environment
      PATCHSEEK_TOKEN: ${PATCHSEEK_TOKEN:?choose a token for the page and the API}
      PATCHSEEK_GENERATOR:
      PATCHSEEK_GENERATOR_OPTIONS:
      PATCHSEEK_LEARNER:
    ports: ["${PUBLISH:-127.0.0.1:8420}:8420"]
    volumes: [*images, "data:/data", "store:/store", "cache:/cache"]

  segmentation:
    <<: *service
    command: [worker, segmentation]
    volumes: [*images, "store:/store", "cache:/cache"]
    healthcheck:
      <<: *probe
      test: [CMD, patchseek, worker, segmentation, --check]

  # One container keeps one core busy: docker compose up --scale features=CORES
  features:
    <<: *service
    command: [worker, features, --processes, "1"]
    scale: 2
    # Indexing yields the processor to rounds.
    cpu_shares: 128
    volumes: ["store:/store", "cache:/cache"]
    healthcheck:
      <<: *probe
      test: [CMD, patchseek, worker, features, --check]

  learner:
    <<: *service
    command: [worker, learner]
    volumes: ["store:/store", "cache:/cache"]
    healthcheck:
      <<: *probe
      test: [CMD, patchseek, worker, learner, --check]

volumes:
  data:
  store:
  cache:
