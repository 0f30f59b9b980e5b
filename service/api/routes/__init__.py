"""The calls, by who may make them. docs/integrator/api.md is their manual."""
