"""From a model file and pictures to descriptors, without torch."""
