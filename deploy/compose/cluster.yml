# Replicas on one PostgreSQL, behind a proxy on 127.0.0.1:8000.
services:
  passerby:
    ports: !reset []
    depends_on:
      postgres:
        condition: service_healthy
    environment:
      PASSERBY_DATABASE_URL: postgresql://passerby@postgres/passerby
      PGPASSWORD: ${POSTGRES_PASSWORD:?choose one}
      PASSERBY_MILVUS_URL: ${PASSERBY_MILVUS_URL:-} # if empty, each replica searches with FAISS
      PASSERBY_MILVUS_TOKEN: ${PASSERBY_MILVUS_TOKEN:-}
      FORWARDED_ALLOW_IPS: "*" # only this project's containers can reach a replica
    deploy:
      replicas: ${REPLICAS:-2}

  postgres:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: passerby
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?choose one}
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, passerby]
      interval: 5s

  proxy:
    image: caddy:2
    restart: unless-stopped
    ports:
      - "127.0.0.1:8000:8000"
    environment:
      SITE: http://:8000
    volumes:
      - ./deploy/Caddyfile:/etc/caddy/Caddyfile:ro

volumes:
  database:
