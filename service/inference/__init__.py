"""Running the network: the choice of device, models by name, and the batcher."""
