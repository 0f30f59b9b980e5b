"""The calls, by who may make them. docs/api.md is their manual."""
