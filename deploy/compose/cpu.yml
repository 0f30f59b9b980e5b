# Serve on the CPU: docker compose -f docker-compose.yml -f deploy/compose/cpu.yml up --detach
services:
  passerby:
    build:
      target: cpu
    image: passerby:cpu
    deploy:
      resources: !reset {}
