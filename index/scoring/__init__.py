"""From the nearest vectors to scores, ranks and verdicts."""
