# Open the service to other machines, on https://$SITE_NAME, through Caddy.
services:
  passerby:
    ports: !reset []
    environment:
      FORWARDED_ALLOW_IPS: "*" # only this project's containers can reach it now

  proxy:
    image: caddy:2
    restart: unless-stopped
    ports: !override
      - "443:443"
    environment:
      SITE: https://${SITE_NAME:?the name or address that clients will use}
      SITE_NAME: ${SITE_NAME:?}
    volumes: !override
      - ./deploy/Caddyfile:/etc/caddy/Caddyfile:ro
      - certificates:/data

volumes:
  certificates:
