"""Standing queries, their events, and the webhooks that events go to."""
